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

// The ledger has a list for each job, whose first entry is its round, one for what the build and the setup
// hooks made, and one of the jobs that have given results.
Path list_of_job(const DrawSpec& draw) { return draw.ledger / "files" / ("job-" + draw.job); }
Path list_of_built(const DrawSpec& draw) { return draw.ledger / "files" / "built"; }
Path list_of_measuring(const DrawSpec& draw) { return draw.ledger / "measuring"; }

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
  const Strings measuring = read_list(list_of_measuring(draw));
  if (is_preparing(draw.job, draw.later_jobs, {measuring.begin(), measuring.end()})) return;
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
  make_directories((draw.cache_home / name).parent_path(), 0700);
  std::error_code is_there;
  std::filesystem::create_symlink(draw.users_cache / name, draw.cache_home / name, is_there);
}

/// Links each of its files, so that what a job adds beside them is the job's own. Returns the new folders.
Strings mirror_built_cache(const DrawSpec& draw, const std::string& name) {
  constexpr std::size_t kMostLinks = 5000;
  Strings folders{name};
  Strings files;
  walk_tree(draw.users_cache / name, [&](const std::string& relative, const struct stat& status) {
    (S_ISDIR(status.st_mode) ? folders : files).push_back(name + "/" + relative);
    return folders.size() + files.size() < kMostLinks;
  });
  if (!is_folder(draw.users_cache / name) || folders.size() + files.size() >= kMostLinks) {
    link_to_users_cache(draw, name);
    return {};
  }
  for (std::string& folder : folders) {
    make_directories(draw.cache_home / folder, 0700);
    folder = std::filesystem::canonical(draw.cache_home / folder);
  }
  for (const std::string& file : files) link_to_users_cache(draw, file);
  return folders;
}

void furnish_cache_home(const DrawSpec& draw) {
  make_directories(draw.cache_home, 0700);
  for (const std::string& name : draw.kept_caches) {
    // A link that leads nowhere can be written to, but cannot be made into a folder.
    if (!is_present(draw.users_cache / name))
      make_directories(
          Path(name).has_extension() ? (draw.users_cache / name).parent_path() : draw.users_cache / name,
          0700);
    link_to_users_cache(draw, name);
  }
  for (const std::string& name : lasting_caches()) {
    if (is_present(draw.users_cache / name)) link_to_users_cache(draw, name);
  }
  // The setup hooks have had the user's own cache, as the build has.
  Strings built = caches_changed_since(draw.users_cache, draw.run_started_ns);
  append(built, draw.built_caches);
  Strings folders;
  for (const std::string& name : built) {
    if (is_present(draw.users_cache / name) && !is_listed(draw.kept_caches, name))
      append(folders, mirror_built_cache(draw, name));
  }
  if (!draw.ledger.empty() && !folders.empty()) write_list(list_of_built(draw), folders);
}

bool is_kept(const DrawSpec& draw, const std::string& relative) {
  return std::ranges::any_of(draw.keep,
                             [&](const std::string& pattern) { return matches_name(pattern, relative); });
}

bool lasts_in_checkout(const DrawSpec& draw, const Path& environment, const Path& file) {
  if (is_lock_file(file.filename().string())) return true;
  if (is_lasting_folder(file.filename().string()) && is_folder(environment / file)) return true;
  return std::ranges::any_of(draw.checkouts, [&](const Path& checkout) {
    return is_within(file, checkout) && is_kept(draw, file.lexically_relative(checkout));
  });
}

/// The folder that lasts may be the build's, or the repository's.
bool is_in_lasting_place(const DrawSpec& draw, const Path& environment, Path file) {
  for (; !file.empty() && std::ranges::count(draw.checkouts, file) == 0; file = file.parent_path()) {
    if (lasts_in_checkout(draw, environment, file)) return true;
  }
  return false;
}

bool lasts_in_cache_home(const DrawSpec& draw, const std::string& relative) {
  std::error_code ignored;
  return is_listed(lasting_caches(), relative) || is_kept(draw, relative) ||
         is_listed(draw.kept_caches, relative) ||
         std::filesystem::read_symlink(draw.cache_home / relative, ignored) == draw.users_cache / relative;
}

}  // namespace

SWEEPD_DEFINE_JSON(DrawSpec, ledger, job, later_jobs, round, checkouts, keep, cache_home, users_cache,
                   kept_caches, built_caches, run_started_ns);

void begin_draw(const DrawSpec& draw) {
  if (!draw.ledger.empty()) remove_earlier_round(draw);
  if (!draw.cache_home.empty() && !is_present(draw.cache_home)) furnish_cache_home(draw);
}

Strings passing_files(const DrawSpec& draw, const Path& environment, const Strings& added) {
  Strings files;
  const Path real = added.empty() ? Path() : std::filesystem::canonical(environment);
  for (const Path top : added) {
    if (is_in_lasting_place(draw, real, top)) continue;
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

void note_draw(const DrawSpec& draw, const Strings& files, bool has_results) {
  if (Strings measuring = read_list(list_of_measuring(draw));
      has_results && !is_listed(measuring, draw.job)) {
    measuring.push_back(draw.job);
    write_list(list_of_measuring(draw), measuring);
  }
  if (files.empty()) return;
  std::set<std::string> fresh(files.begin(), files.end());
  const Path lists = list_of_job(draw).parent_path();
  for (const std::string& list : list_folder(lists)) {
    for (const std::string& known : read_list(lists / list)) fresh.erase(known);
  }
  if (fresh.empty()) return;

  Strings entries = read_list(list_of_job(draw));
  if (entries.empty()) entries.push_back(draw.round);
  entries.insert(entries.end(), fresh.begin(), fresh.end());
  write_list(list_of_job(draw), entries);
}

}  // namespace sweepd
