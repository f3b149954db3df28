#include "envmgr/cache/fingerprint.hpp"

#include "base/clock.hpp"
#include "base/hash.hpp"
#include "base/json.hpp"
#include "base/text.hpp"

namespace sweepd {
namespace {

/// A large file is read again only if its inode has changed, which no writer can hide.
std::string fingerprint_file(const Cache& cache, const Path& path, const struct stat& status) {
  // A second write within one tick of a coarse clock would leave the same stamp.
  const bool has_settled = file_clock_ns() - changed_ns(status) > 2'000'000'000;
  if (static_cast<Bytes>(status.st_size) < 256 * kKiB || !has_settled) return hash_file(path);
  const std::string memo =
      cache.key_for({"file", path, status.st_ino, status.st_size, modified_ns(status), changed_ns(status)});
  if (const auto known = cache.recall(memo)) return known->get<std::string>();
  std::string hash = hash_file(path);
  cache.memorise(memo, hash);
  return hash;
}

bool is_source(const Path& root, const std::string& relative, const struct stat& status) {
  const std::string name = Path(relative).filename();
  // Hidden folders are tools' caches, but a hidden file may configure the build.
  if (!S_ISDIR(status.st_mode))
    return !name.starts_with('.') ||
           !(contains_any(name, {".sw", ".#", ".coverage", ".DS_Store", "_history", ".nfs"}) ||
             name.ends_with('~'));
  if (name.starts_with('.')) return false;
  const bool is_sweep_output =
      is_one_of(name, {"results", "bisections"}) &&
      (is_present(root / relative / "../sweep.yaml") || is_present(root / relative / "../configs"));
  const bool is_environment =
      is_present(root / relative / "pyvenv.cfg") || is_present(root / relative / "sweepd.db");
  return !is_sweep_output && !is_environment && name != "__pycache__" && !name.ends_with(".egg-info") &&
         !is_one_of(relative, {"build", "dist"});
}

/// Builds take their version from `git describe`.
void add_git_tags(const Path& git, StringMap& files) {
  if (!is_folder(git / "refs/tags")) return;
  for (const std::string& line : split(read_file_if_present(git / "packed-refs").value_or(""), '\n')) {
    if (const Strings words = split_words(line); words.size() == 2 && words[1].starts_with("refs/tags/"))
      files[".git/" + words[1]] = words[0];
  }
  walk_tree(git / "refs/tags", [&](const std::string& tag, const struct stat& status) {
    if (S_ISREG(status.st_mode)) files[".git/refs/tags/" + tag] = trim(read_file(git / "refs/tags" / tag));
    return true;
  });
}

}  // namespace

std::string fingerprint(const Cache& cache, const Path& path) {
  const auto top = status_of(path);
  if (top && S_ISREG(top->st_mode)) return fingerprint_file(cache, path, *top);
  if (!top || !S_ISDIR(top->st_mode)) return "missing";
  StringMap files;
  walk_tree(path, [&](const std::string& relative, const struct stat& status) {
    if (!is_source(path, relative, status)) return false;
    const auto target = status_of(path / relative);
    if (target && S_ISREG(target->st_mode))
      files[relative] = fingerprint_file(cache, path / relative, *target);
    return true;
  });
  add_git_tags(path / ".git", files);
  return hash_text(dump_json(files));
}

void copy_sources(const Path& from, const Path& to) {
  make_directories(to);
  walk_tree(from, [&](const std::string& relative, const struct stat& status) {
    if (!is_source(from, relative, status)) return false;
    if (S_ISDIR(status.st_mode)) make_directories(to / relative);
    if (S_ISREG(status.st_mode) || S_ISLNK(status.st_mode))
      std::filesystem::copy(from / relative, to / relative, std::filesystem::copy_options::copy_symlinks);
    return true;
  });
}

bool fingerprints_hold(const Cache& cache, const StringMap& fingerprints) {
  return std::all_of(fingerprints.begin(), fingerprints.end(),
                     [&](const auto& entry) { return fingerprint(cache, entry.first) == entry.second; });
}

}  // namespace sweepd
