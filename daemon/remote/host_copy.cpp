#include "daemon/remote/host_copy.hpp"

#include <poll.h>
#include <unistd.h>

#include "base/clock.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "daemon/remote/repository_luggage.hpp"

namespace sweepd {
namespace {

std::string stamp_at(const Path& path) {
  struct stat status {};
  return lstat(path.c_str(), &status) == 0 ? stamp_for(status) : "";
}

void run_git_in_copy(const Path& top, const Strings& arguments, const std::string& input = "") {
  const CommandResult result = run_command(git_in(top, arguments, input));
  if (!result.ok())
    fail(Fault::kFailure, "git {} failed in {}: {}", arguments.front(), top.string(),
         last_line(result.messages));
}

}  // namespace

HostCopy::HostCopy(Path root) : root_(std::move(root)) {
  make_directories(root_, 0700);
  for (const Stopwatch waited; !(lock_ = try_lock_file(root_.string() + ".lock", LockMode::kExclusive));
       poll(nullptr, 0, 20)) {
    if (waited.elapsed() > Seconds(60))
      fail(Fault::kFailure,
           "another command of this machine is sending its files there, or lost its connection within the "
           "last {}; try again after it",
           format_duration(kLongestSilence));
  }
  record_ = stamps_in(read_file_if_present(root_.string() + ".stamps").value_or(""));
}

void HostCopy::save_record() const {
  replace_file(root_.string() + ".stamps", stamps_as_text(record_), Durability::kCached, 0600);
}

Path HostCopy::on_host(const Path& path) const {
  Path full = resolve_path(root_, path.relative_path());
  if (!is_within(full, root_)) fail(Fault::kInput, "{} is no path of the laptop", path.string());
  return full;
}

void HostCopy::make_way_for(const Path& path) const {
  Path folder = root_;
  for (const Path& part : path.parent_path().lexically_relative(root_)) {
    folder /= part;
    if (stamp_at(folder) == "d") continue;
    remove_tree(folder);
    make_directories(folder);
  }
}

std::vector<KnownCommits> HostCopy::commits(const AskCommits& asked) const {
  std::vector<KnownCommits> all;
  for (const std::string& name : asked.git_folders) {
    const Path folder = on_host(from_base64(name));
    KnownCommits& known = all.emplace_back();
    // It is in a cache, which anyone may have cleared by hand.
    const bool has_objects = !list_folder(folder / "objects/pack").empty();
    for (const std::string& line :
         split(has_objects ? read_file_if_present(folder / "packed-refs").value_or("") : "", '\n'))
      known.tips.push_back(line.substr(0, line.find(' ')));
    known.shallow = read_file_if_present(folder / "shallow").value_or("");
    for (const char* part : {"objects/pack/any", "refs/any"}) make_way_for(folder / part);
  }
  return all;
}

void HostCopy::take_pack(const TakePack& asked, SshChannel& channel) const {
  const Path folder = on_host(from_base64(asked.git_folder));
  // git takes no folder for a repository without one. The laptop's follows.
  if (!is_present(folder / "HEAD")) write_file(folder / "HEAD", "ref: refs/heads/main\n");
  Strings arguments{"--git-dir=.", "index-pack", "--stdin", "--fix-thin"};
  if (asked.is_partial) arguments.emplace_back("--promisor");
  Pipe pack = make_pipe();
  const StreamingGit git(git_in(folder, arguments), pack.read.get(), -1);
  pack.read = {};
  channel.receive([&](std::string_view piece) { try_write_all(pack.write.get(), piece); });
  pack.write = {};
  if (const Text failure = git.failure())
    fail(Fault::kFailure,
         "git cannot store the commits in {}: {}; if the disk has room, remove that folder and try again",
         folder.string(), *failure);
}

Disagreement HostCopy::compare(const CompareStamps& asked) const {
  Stamps held;
  for (const std::string& encoded : asked.tops) {
    const std::string top = from_base64(encoded);
    for (auto entry = record_.lower_bound(top); entry != record_.end() && entry->first.starts_with(top);
         ++entry) {
      const auto& [path, both] = *entry;
      if (path.size() > top.size() && path[top.size()] != '/') continue;
      const std::size_t tab = both.find('\t');
      const bool is_intact =
          tab != std::string::npos && stamp_at(root_.native() + path) == both.substr(tab + 1);
      held.emplace(path, is_intact ? both.substr(0, tab) : "?");
    }
  }
  const Strings digests = digests_of(held, asked.digests.size());
  Disagreement found;
  for (std::size_t at = 0; at < digests.size(); ++at) {
    if (digests[at] != asked.digests[at]) found.buckets.push_back(at);
  }
  std::erase_if(held, [&](const auto& entry) {
    const std::size_t bucket = bucket_of(entry.first, digests.size());
    return digests[bucket] == asked.digests[bucket];
  });
  found.stamps = to_base64(stamps_as_text(held));
  return found;
}

void HostCopy::remove(const std::string& path) {
  const Path full = on_host(path);
  record_.erase(path);
  if (has_link_above(full)) return;
  // A submodule that is no longer checked out must not look as if it were.
  if (path.ends_with("/.git/HEAD")) return remove_tree(full.parent_path());
  // A folder stays for as long as it holds what a job has put there.
  if (unlink(full.c_str()) != 0) rmdir(full.c_str());
  for (Path folder = full.parent_path(); folder != root_ &&
                                         !record_.contains("/" / folder.lexically_relative(root_)) &&
                                         rmdir(folder.c_str()) == 0;)
    folder = folder.parent_path();
}

void HostCopy::take_files(SshChannel& channel) {
  const Stamps gone = stamps_in(channel.receive_text());
  const Stamps changed = stamps_in(channel.receive_text());
  for (auto entry = gone.rbegin(); entry != gone.rend(); ++entry) remove(entry->first);
  // First, or a file that arrived before the connection broke could never be found to be gone.
  for (const auto& [path, stamp] : changed) record_[path] = "?";
  save_record();
  Path made_folder;
  try {
    for (const auto& [path, stamp] : changed) {
      const Path full = on_host(path);
      if (full.parent_path() != made_folder) make_way_for(full);
      made_folder = full.parent_path();
      receive_entry(channel, full, stamp);
      record_[path] = stamp + "\t" + stamp_at(full);
    }
  } catch (const std::exception&) {
    save_record();
    throw;
  }
  save_record();
}

void HostCopy::settle(const Path& top) const {
  const Path tree = on_host(top);
  const Path folder = tree / ".git";
  const auto content = [&](const char* name) { return read_file_if_present(folder / name).value_or(""); };
  const std::string added = content(kAddedFiles);
  const std::string removed = content(kRemovedFiles);
  const std::string absent = content(kAbsentFiles);
  const Strings head = commits_among(tree, {"HEAD"});
  const std::string state = join(head, "") + "\n" + added + "\n" + removed + "\n" + absent;
  if (head.empty()) return;
  unlink((folder / "index.lock").c_str());
  if (content("sweepd-settled") != state || !is_present(folder / "index")) {
    // An index keeps its marks, and saves reading every file again. So it stays unless it has had any.
    if (content("sweepd-settled").find('\0') != std::string::npos) unlink((folder / "index").c_str());
    write_file(folder / "sweepd-settled", {"\0", 1});
    run_git_in_copy(tree, {"read-tree", "--reset", "HEAD"});
    if (!removed.empty()) run_git_in_copy(tree, {"update-index", "--force-remove", "-z", "--stdin"}, removed);
    if (!added.empty())
      run_git_in_copy(tree, {"update-index", "--add", "--remove", "--replace", "-z", "--stdin"}, added);
    if (!absent.empty()) run_git_in_copy(tree, {"update-index", "--skip-worktree", "-z", "--stdin"}, absent);
    write_file(folder / "sweepd-settled", state);
  }
  // It fails if there is uncommitted work.
  run_command(git_in(tree, {"update-index", "-q", "--ignore-submodules", "--refresh"}));
}

void HostCopy::forget(const Path& folder) {
  const Path path = "/" / folder.lexically_relative(root_);
  remove_tree(on_host(path));
  std::erase_if(record_, [&](const auto& entry) { return entry.first.starts_with(path.string() + "/"); });
  save_record();
}

}  // namespace sweepd
