#include "runners/draws.hpp"

#include <algorithm>
#include <filesystem>
#include <set>

#include "base/files.hpp"
#include "base/text.hpp"
#include "sweeps/spec/lasting_files.hpp"
#include "sweeps/spec/series_rules.hpp"

namespace sweepd {
namespace {

// The ledger has a list for each job, whose first entry is its round, and one for all that stays.
Path list_of_job(const DrawSpec& draw) { return draw.ledger / ("job-" + draw.job); }
Path list_of_staying(const DrawSpec& draw) { return draw.ledger / "stays"; }

Strings read_list(const Path& file) {
  Strings entries = is_present(file) ? split(read_file(file, 4 * kGiB), '\0') : Strings();
  std::erase(entries, "");
  return entries;
}

void write_list(const Path& file, const Strings& entries) {
  make_directories(file.parent_path(), 0700);
  replace_file(file, join(entries, std::string(1, '\0')), Durability::kCached, 0600);
}

void remove_earlier_round(const DrawSpec& draw) {
  Strings files = read_list(list_of_job(draw));
  if (files.empty() || files.front() == draw.round) return;
  files.erase(files.begin());
  // A folder goes after what is in it, and only if that has left it empty.
  std::ranges::sort(files, std::greater());
  for (const Path file : files) {
    std::error_code error;
    // A folder on the way may since have become a link to the user's own files.
    if (std::filesystem::canonical(file.parent_path(), error) == file.parent_path())
      std::filesystem::remove(file, error);
  }
  remove_tree(list_of_job(draw));
}

void link_to_users_cache(const DrawSpec& draw, const std::string& name) {
  if (!is_present(draw.users_cache / name) || is_present(draw.cache_home / name)) return;
  make_directories((draw.cache_home / name).parent_path(), 0700);
  std::error_code ignored;  // A task in another slot may have made it meanwhile.
  std::filesystem::create_symlink(draw.users_cache / name, draw.cache_home / name, ignored);
}

void furnish_cache_home(const DrawSpec& draw) {
  const bool is_new = !is_present(draw.cache_home);
  make_directories(draw.cache_home, 0700);
  if (draw.users_cache.empty()) return;

  Strings names;
  if (is_new) {
    // The setup hooks have had the user's own cache, as the build has.
    names = caches_changed_since(draw.users_cache, draw.run_started_ns);
    append(names, draw.built_caches);
    append(names, lasting_caches());
  }
  for (const std::string& path : draw.keep) {
    if (!path.starts_with(kUsersCachePrefix)) continue;
    names.push_back(path.substr(kUsersCachePrefix.size()));
    if (!is_present(draw.users_cache / names.back())) make_directories(draw.users_cache / names.back(), 0700);
  }
  for (const std::string& name : names) link_to_users_cache(draw, name);
}

bool is_kept(const DrawSpec& draw, const std::string& relative) {
  return std::ranges::any_of(draw.keep,
                             [&](const std::string& pattern) { return matches_name(pattern, relative); });
}

bool lasts_in_checkout(const DrawSpec& draw, const Path& environment, const Path& file) {
  if (is_lasting_folder(file.filename().string()) && is_folder(environment / file)) return true;
  return std::ranges::any_of(draw.checkouts, [&](const Path& checkout) {
    return is_within(file, checkout) && is_kept(draw, file.lexically_relative(checkout));
  });
}

bool lasts_in_cache_home(const DrawSpec& draw, const std::string& relative) {
  std::error_code ignored;
  return is_listed(lasting_caches(), relative) || is_kept(draw, relative) ||
         is_listed(draw.keep, std::string(kUsersCachePrefix) + relative) ||
         std::filesystem::read_symlink(draw.cache_home / relative, ignored) == draw.users_cache / relative;
}

}  // namespace

SWEEPD_DEFINE_JSON(DrawSpec, ledger, job, round, checkouts, keep, cache_home, users_cache, built_caches,
                   run_started_ns);

void begin_draw(const DrawSpec& draw) {
  if (!draw.ledger.empty()) remove_earlier_round(draw);
  if (!draw.cache_home.empty()) furnish_cache_home(draw);
}

Strings passing_files(const DrawSpec& draw, const Path& environment, const Strings& added) {
  Strings files;
  const Path real = added.empty() ? Path() : std::filesystem::canonical(environment);
  for (const Path top : added) {
    if (lasts_in_checkout(draw, real, top)) continue;
    files.push_back(real / top);
    if (std::filesystem::is_symlink(real / top)) continue;
    walk_tree(real / top, [&](const std::string& relative, const struct stat& /*status*/) {
      if (lasts_in_checkout(draw, real, top / relative)) return false;
      files.push_back(real / top / relative);
      return true;
    });
  }
  if (draw.ledger.empty() || !is_folder(draw.cache_home)) return files;

  const Path real_home = std::filesystem::canonical(draw.cache_home);
  walk_tree(draw.cache_home, [&](const std::string& relative, const struct stat& /*status*/) {
    if (lasts_in_cache_home(draw, relative)) return false;
    files.push_back(real_home / relative);
    return true;
  });
  return files;
}

void note_draw(const DrawSpec& draw, const Strings& files, bool is_preparing) {
  if (files.empty()) return;
  std::set<std::string> fresh(files.begin(), files.end());
  for (const std::string& list : list_folder(draw.ledger)) {
    for (const std::string& known : read_list(draw.ledger / list)) fresh.erase(known);
  }
  if (fresh.empty()) return;

  const Path list = is_preparing ? list_of_staying(draw) : list_of_job(draw);
  Strings entries = read_list(list);
  if (entries.empty() && !is_preparing) entries.push_back(draw.round);
  entries.insert(entries.end(), fresh.begin(), fresh.end());
  write_list(list, entries);
}

}  // namespace sweepd
