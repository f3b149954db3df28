#include "envmgr/git/snapshot.hpp"

#include <algorithm>
#include <set>

#include "base/files.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "envmgr/git/git_command.hpp"
#include "envmgr/installer_output.hpp"
#include "sweeps/spec/limits.hpp"

namespace sweepd {
namespace {

/// As git reads a path on a line of its own.
std::string c_quoted(const std::string& path) {
  std::string text = "\"";
  for (const char c : path)
    text += c == '"' || c == '\\' || is_control(c) ? formatted("\\{:03o}", static_cast<unsigned char>(c))
                                                   : std::string(1, c);
  return text + "\"\n";
}

std::string index_line(std::string_view mode, const std::string& object, const std::string& path) {
  return formatted("{} {}\t{}", mode, object, path) + '\0';
}

bool is_behind_link(Path top, const Path& file) {
  for (const Path& part : file.parent_path()) {
    top /= part;
    std::error_code is_absent;
    if (std::filesystem::is_symlink(top, is_absent)) return true;
  }
  return false;
}

void require_within_limits(const Checkout& checkout, const std::map<std::string, struct stat>& files) {
  std::vector<std::pair<Bytes, std::string>> sizes;
  std::map<std::string, std::size_t> by_folder;
  Bytes total = 0;
  for (const auto& [path, status] : files) {
    total += sizes.emplace_back(static_cast<Bytes>(status.st_size), path).first;
    ++by_folder[path.substr(0, path.find('/'))];
  }
  if (total <= kMaxUncommittedSize && files.size() <= kMaxUncommittedFiles) return;
  std::sort(sizes.rbegin(), sizes.rend());
  Strings largest;
  for (std::size_t at = 0; at < std::min<std::size_t>(sizes.size(), 5); ++at)
    largest.push_back(formatted("{} ({})", one_line(sizes[at].second, 200), format_size(sizes[at].first)));
  const auto fullest = std::max_element(by_folder.begin(), by_folder.end(),
                                        [](const auto& a, const auto& b) { return a.second < b.second; });
  reject(checkout.location,
         "the uncommitted files of {} are {} in {}, past the limit of {} or {} files; the largest are {}{}. "
         "Add what "
         "is not source to .gitignore",
         checkout.repo, format_size(total), count_of(files.size(), "file"), format_size(kMaxUncommittedSize),
         kMaxUncommittedFiles, join(largest, ", "),
         fullest->second > 100 ? formatted(", and {} are in {}", fullest->second, one_line(fullest->first))
                               : "");
}

}  // namespace

struct LocalRepository::Changes {
  std::set<std::string> removed;
  std::set<std::string> paths;  ///< To take from the disk.
  std::map<std::string, struct stat> files;
  StringMap submodules;  ///< With their commits.
};

LocalRepository::LocalRepository(Workshop& workshop, Checkout checkout)
    : workshop_(workshop), checkout_(std::move(checkout)) {}

std::string LocalRepository::read(const Path& folder, const Strings& arguments,
                                  const std::string& input) const {
  // Both would write below .git: the monitor its socket, and LFS a copy of each file that it hashes.
  Strings all{"--no-optional-locks", "-c", "core.fsmonitor=false", "-c",
              "lfs.storage=" + (workshop_.scratch() / "lfs").string()};
  append(all, arguments);
  Command command = Git(workshop_, checkout_).command(folder, all);
  command.echo = false;
  command.input = input;
  const CommandResult result = run_command(command);
  if (!result.ok() && !result.messages.empty())
    reject(checkout_.location, "cannot read the files of {}: {}", folder.string(),
           installer_reason(result.messages));
  return result.out;
}

// Without the user's repository as an alternate, since git touches the objects that it finds there.
std::string LocalRepository::write(const Strings& arguments, const std::string& input) const {
  Command command = Git(workshop_, checkout_).command(draft(), arguments);
  // They are compressed once, as they are packed.
  command.argv.insert(command.argv.begin() + 1, {"-c", "core.looseCompression=0"});
  command.echo = false;
  command.input = input;
  command.variables["GIT_DIR"] = draft();
  const CommandResult result = run_command(command);
  if (!result.ok())
    fail(Fault::kFailure, "cannot copy the uncommitted files of {}: {}", checkout_.repo,
         installer_reason(result.messages));
  return std::string(trim(result.out));
}

LocalRepository::Changes LocalRepository::changes_in(const Path& folder, const Strings& left_out) const {
  Changes changes;
  const Strings status{"status",
                       "--porcelain",
                       "-z",
                       "--no-renames",
                       "--untracked-files=all",
                       checkout_.submodules ? "--ignore-submodules=none" : "--ignore-submodules=all"};
  for (const std::string& entry : split(read(folder, status), '\0')) {
    const std::string path = entry.substr(3, entry.size() - (entry.ends_with('/') ? 4 : 3));
    const auto is_above = [&](const std::string& top) {
      return (folder / path).string().starts_with(top + "/");
    };
    if (entry.starts_with("??") && std::any_of(left_out.begin(), left_out.end(), is_above)) continue;
    if (entry.starts_with("D ")) {
      changes.removed.insert(path);
    } else {
      changes.paths.insert(path);
    }
  }
  return changes;
}

Strings LocalRepository::uncommitted_files() const {
  if (!is_present(Path(checkout_.repo) / ".git")) return {};
  Changes changes = changes_in(checkout_.repo, {});
  changes.paths.merge(changes.removed);
  return {changes.paths.begin(), changes.paths.end()};
}

void LocalRepository::add_change(const std::string& path, Changes& changes) const {
  const Path full = Path(checkout_.repo) / path;
  struct stat status {};
  // Where a link has replaced a folder, the folder's files are gone, though their paths may still lead
  // somewhere.
  const bool is_there = !is_behind_link(checkout_.repo, path) && lstat(full.c_str(), &status) == 0;
  if (is_there && (S_ISREG(status.st_mode) || S_ISLNK(status.st_mode))) {
    changes.files[path] = status;
    return;
  }
  changes.removed.insert(path);
  if (!is_there || !is_present(full / ".git")) return;
  const Changes inner = changes_in(full, {});
  const std::string head(trim(read(full, {"rev-parse", "--quiet", "--verify", "HEAD"})));
  const bool is_submodule =
      read(full / "..", {"ls-files", "--stage", "--", ":(literal)" + full.filename().string()})
          .starts_with("160000 ");
  if (is_submodule && inner.paths.empty() && inner.removed.empty()) {
    changes.submodules[path] = head;
    return;
  }
  // No commit stands for its files, so they become the outer repository's.
  for (const std::string& file :
       split(read(full, {"ls-files", "-z", "--cached", "--others", "--exclude-standard"}), '\0'))
    add_change(path + "/" + file.substr(0, file.size() - (file.ends_with('/') ? 1 : 0)), changes);
}

std::string LocalRepository::index_lines(const Changes& changes) const {
  const Path top = checkout_.repo;
  std::string lines;
  for (const std::string& path : changes.removed) lines += index_line("0", std::string(40, '0'), path);
  for (const auto& [path, commit] : changes.submodules) lines += index_line("160000", commit, path);
  std::string regular;
  for (const auto& [path, status] : changes.files)
    regular += S_ISREG(status.st_mode) ? c_quoted(top / path) : "";
  // Without filters, so that a checkout has the very bytes.
  const Strings blobs = split(write({"hash-object", "-w", "--no-filters", "--stdin-paths"}, regular), '\n');
  std::size_t next = 0;
  for (const auto& [path, status] : changes.files) {
    lines +=
        S_ISLNK(status.st_mode)
            ? index_line("120000",
                         write({"hash-object", "-w", "--stdin"}, std::filesystem::read_symlink(top / path)),
                         path)
            : index_line((status.st_mode & S_IXUSR) != 0 ? "100755" : "100644", blobs.at(next++), path);
  }
  return lines;
}

std::string LocalRepository::draft_tree(const std::string& committed, const Changes& changes) const {
  const Path top = checkout_.repo;
  remove_tree(draft());
  make_directories(draft());
  std::ignore = write({"init", "--quiet", "--bare", "--template="});
  std::ignore = write({"update-index", "-z", "--index-info"},
                      read(top, {"ls-tree", "-r", "-z", "--full-tree", committed}) + index_lines(changes));
  // Lent as one pack, or git would write a file for each folder that has not changed.
  const Strings folders{"pack-objects", "--quiet",  "--revs",         "--filter=blob:none",
                        "--window=0",   "--stdout", "--compression=0"};
  std::ignore = write({"index-pack", "--stdin"}, read(top, folders, committed + "\n"));
  std::string tree = write({"write-tree", "--missing-ok"});
  remove_tree(draft() / "objects/pack");
  make_directories(draft() / "objects/pack");
  return tree;
}

std::string LocalRepository::snapshot(const Strings& left_out) const {
  const Path top = checkout_.repo;
  if (!top.is_absolute() || !is_present(top / ".git"))
    reject(
        checkout_.location,
        "WORKTREE means the files in a repository on this host, and {} has none; name a branch or a commit",
        checkout_.repo);
  const Strings head =
      split_words(read(top, {"rev-list", "--ignore-missing", "--timestamp", "--max-count=1", "HEAD", "--"}));
  if (head.size() != 2) reject(checkout_.location, "{} has no commit yet; make one", checkout_.repo);
  Changes changes = changes_in(top, left_out);
  // git's status passes over files that are marked assume-unchanged or skip-worktree.
  for (const std::string& entry : split(read(top, {"ls-files", "-v", "-z"}), '\0')) {
    if (entry.front() != 'H' && is_present(top / entry.substr(2))) changes.paths.insert(entry.substr(2));
  }
  if (changes.paths.empty() && changes.removed.empty()) return head[1];
  for (const std::string& path : changes.paths) add_change(path, changes);
  require_within_limits(checkout_, changes.files);

  const std::string committed = tree_of(head[1]);
  const std::string tree = draft_tree(committed, changes);
  if (tree == committed) return head[1];
  const std::string author = formatted("sweepd <> {} +0000", head[0]);
  std::string commit = write({"hash-object", "-t", "commit", "-w", "--stdin"},
                             formatted("tree {}\nparent {}\nauthor {}\ncommitter {}\n\nUncommitted changes\n",
                                       tree, head[1], author, author));
  store(commit);
  return commit;
}

// Written anew each time, so that one which was damaged is mended by submitting its files again.
void LocalRepository::store(const std::string& commit) const {
  const std::string objects = write({"cat-file", "--batch-all-objects", "--batch-check=%(objectname)"});
  const Path pack =
      draft() /
      ("pack-" +
       write({"pack-objects", "--quiet", "--window=0", "--compression=1", draft() / "pack"}, objects + "\n"));
  workshop_.cache.keep_snapshot(commit, {pack.string() + ".pack", pack.string() + ".idx"});
}

std::string LocalRepository::tree_of(const std::string& commit) const {
  if (const auto objects = workshop_.cache.find_snapshot(commit))
    return read_snapshot(Git(workshop_, checkout_), checkout_.repo, *objects, commit).tree;
  return std::string(trim(read(checkout_.repo, {"rev-parse", "--quiet", "--verify", commit + "^{tree}"})));
}

std::string LocalRepository::ask_about(const Strings& commits, const Strings& arguments) const {
  Command command = Git(workshop_, checkout_).command(checkout_.repo, arguments);
  command.echo = false;
  Strings folders;
  for (const std::string& commit : commits) {
    if (const auto objects = workshop_.cache.find_snapshot(commit)) folders.push_back(*objects);
  }
  overlay(command.variables,
          {{"GIT_ALTERNATE_OBJECT_DIRECTORIES", join(folders, ":")}, {"GIT_LITERAL_PATHSPECS", "1"}});
  const CommandResult result = run_command(command);
  return result.ok() ? result.out : "";
}

std::string LocalRepository::object_at(const std::string& commit, const std::string& path) const {
  return std::string(trim(ask_about({commit}, {"rev-parse", "--quiet", "--verify", commit + ":" + path})));
}

Strings LocalRepository::differing_files(const std::string& one, const std::string& other,
                                         const Strings& paths) const {
  if (paths.empty()) return {};
  Strings arguments{"diff-tree", "-r", "-z", "--name-only", "--no-renames", one, other, "--"};
  append(arguments, paths);
  return split(ask_about({one, other}, arguments), '\0');
}

SnapshotLinks read_snapshot(const Git& git, const Path& repository, const Path& objects,
                            const std::string& commit) {
  Command command = git.command(repository, {"cat-file", "commit", commit});
  command.variables["GIT_ALTERNATE_OBJECT_DIRECTORIES"] = objects;
  const auto attempt = [&](bool /*distrust_cache*/) { return run_command(command); };
  const Strings words = split_words(git.workshop.insist({"git", attempt, false}).out);
  return {words.at(1), words.at(3)};
}

}  // namespace sweepd
