#include "daemon/remote/repository_luggage.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include "base/files.hpp"
#include "base/shell.hpp"
#include "base/text.hpp"
#include "sweeps/spec/recipe.hpp"

namespace sweepd {
namespace {

std::string read_git(const Path& folder, const Strings& arguments, const std::string& input = "") {
  const CommandResult result = run_command(git_in(folder, arguments, input));
  if (result.status > 1 || (!result.ok() && !result.messages.empty()))
    fail(Fault::kInput, "cannot read the repository {}: {}", folder.string(), last_line(result.messages));
  return result.out;
}

bool has_working_tree(const Path& top) { return is_present(top / ".git"); }

std::string without_login(const std::string& url) {
  const std::size_t start = url.find("://") + 3;
  const std::size_t at = url.substr(0, url.find('/', start)).rfind('@');
  return url.starts_with("http") && at != std::string::npos ? url.substr(0, start) + url.substr(at + 1) : url;
}

bool is_to_travel(const std::string& ref, const Strings& revisions) {
  if (ref.starts_with("refs/heads/") || ref.starts_with("refs/tags/") || ref.ends_with("/HEAD")) return true;
  const std::string name = ref.substr(ref.rfind('/') + 1);
  return std::ranges::any_of(revisions,
                             [&](const std::string& revision) { return contains(revision, name); });
}

/// The host has its own, and these may be copies of those.
bool is_published_file(Path folder, const Path& path) {
  for (const Path& part : path.parent_path()) {
    if (is_one_of(part.native(), {"results", "bisections"}) &&
        (is_present(folder / "sweep.yaml") || is_folder(folder / "configs")))
      return true;
    folder /= part;
  }
  return false;
}

class RepositoryPacker {
 public:
  RepositoryPacker(Luggage& luggage, const Path& top, const Strings& revisions)
      : luggage_(luggage),
        revisions_(revisions),
        repository_{top, has_working_tree(top) ? top / ".git" : top} {
    for (const std::string& entry : split(read_git(top, {"config", "--list", "-z"}), '\0')) {
      const std::size_t end = std::min(entry.find('\n'), entry.size());
      config_[entry.substr(0, end)] = end < entry.size() ? entry.substr(end + 1) : "true";
    }
  }

  void pack() {
    const Path& top = repository_.top;
    luggage_.tops.insert(top);
    Strings names = revisions_;
    names.emplace_back("HEAD");
    named_ = commits_among(top, names);
    add_refs();
    add_large_files();
    add_config();
    luggage_.repositories.push_back(repository_);
    if (has_working_tree(top)) add_working_tree();
  }

 private:
  [[nodiscard]] Path own_git_path(const std::string& name) const {
    return resolve_path(repository_.top, trim(read_git(repository_.top, {"rev-parse", "--git-path", name})));
  }

  void add_refs() {
    const Path& top = repository_.top;
    StringMap refs;
    for (const std::string& line :
         split(read_git(top, {"for-each-ref", "--format=%(objectname) %(refname)"}), '\n')) {
      const std::string ref = line.substr(line.find(' ') + 1);
      if (is_to_travel(ref, revisions_)) refs[ref] = line.substr(0, line.find(' '));
    }
    // A commit may be on no branch.
    for (const std::string& commit : named_) refs["refs/sweepd/" + commit] = commit;
    std::string listed;
    for (const auto& [ref, object] : refs) {
      listed += formatted("{} {}\n", object, ref);
      repository_.tips.insert(object);
    }
    luggage_.make_up(repository_.git_folder / "packed-refs", listed);
    const std::string branch = read_git(top, {"symbolic-ref", "--quiet", "HEAD"});
    luggage_.make_up(repository_.git_folder / "HEAD",
                     branch.empty() ? read_git(top, {"rev-parse", "HEAD"}) : "ref: " + branch);
    repository_.shallow = read_file_if_present(own_git_path("shallow")).value_or("");
    if (!repository_.shallow.empty())
      luggage_.make_up(repository_.git_folder / "shallow", repository_.shallow);
  }

  /// Those of Git LFS that the named commits have.
  void add_large_files() {
    const Path store = own_git_path("objects").parent_path() / "lfs/objects";
    if (!is_folder(store)) return;
    has_large_files_ = true;
    for (const std::string& commit : named_) {
      for (const std::string& line :
           split(run_command(git_in(repository_.top, {"lfs", "ls-files", "--long", commit})).out, '\n')) {
        const std::string name = line.substr(0, line.find(' '));
        if (name.size() < 4) continue;
        const Path object = Path(name.substr(0, 2)) / name.substr(2, 2) / name;
        luggage_.add(repository_.git_folder / "lfs/objects" / object, store / object);
      }
    }
  }

  // None of the user's own settings, which may hold credentials and commands.
  void add_config() {
    std::string text = formatted(
        "[core]\nrepositoryformatversion = 0\nbare = {}\nexcludesFile = /dev/null\nfilemode = {}\nautocrlf = "
        "{}\n[gc]\nauto = 0\n",
        !has_working_tree(repository_.top), value_or(config_, "core.filemode", "true"),
        value_or(config_, "core.autocrlf", "false"));
    if (has_large_files_) text += "[filter \"lfs\"]\nclean = git-lfs clean -- %f\n";
    repository_.is_partial = value_or(config_, "remote.origin.promisor") == "true";
    if (const std::string url = value_or(config_, "remote.origin.url"); is_remote_repository(url)) {
      text += formatted("[remote \"origin\"]\nurl = {}\n", dump_json(without_login(url)));
      if (repository_.is_partial) text += "promisor = true\npartialclonefilter = blob:none\n";
    }
    luggage_.make_up(repository_.git_folder / "config", text);
  }

  [[nodiscard]] Strings commits_of_submodule(const std::string& path) const {
    Strings commits;
    for (const std::string& commit : named_) {
      const Strings words = split_words(read_git(repository_.top, {"ls-tree", commit, "--", path}));
      if (words.size() > 2 && words[1] == "commit") commits.push_back(words[2]);
    }
    return commits;
  }

  void add_working_tree() {
    const Path& top = repository_.top;
    std::string absent;
    std::string checked_folder;
    for (const std::string& entry :
         split(read_git(top, {"ls-files", "-z", "-t", "--cached", "--others", "--exclude-standard"}), '\0')) {
      const std::string path = entry.substr(2, entry.size() - (entry.ends_with('/') ? 3 : 2));
      const Path full = top / path;
      if (entry.front() == '?' && is_published_file(top, path)) continue;
      if (full.parent_path() != checked_folder) {
        if (has_link_above(full)) continue;
        checked_folder = full.parent_path();
      }
      luggage_.add(full, full);
      const std::string stamp = value_or(luggage_.stamps, full);
      if (stamp.empty() && entry.front() == 'S') absent += path + '\0';
      if (stamp == "d" && has_working_tree(full)) pack_repository(luggage_, full, commits_of_submodule(path));
    }
    luggage_.make_up(repository_.git_folder / kAbsentFiles, absent);
    add_index();
  }

  void add_index() {
    std::map<char, std::string> by_change;
    const Strings words = split(
        run_command(git_in(repository_.top, {"diff-index", "--cached", "--name-status", "-z", "HEAD"})).out,
        '\0');
    for (std::size_t at = 0; at + 1 < words.size(); at += 2)
      by_change[words[at].front()] += words[at + 1] + '\0';
    luggage_.make_up(repository_.git_folder / kAddedFiles, by_change['A']);
    luggage_.make_up(repository_.git_folder / kRemovedFiles, by_change['D']);
    // The copy may still have a file that has been ignored since it was sent.
    const std::string named(trim(read_git(repository_.top, {"config", "--path", "core.excludesFile"})));
    const Variables own = own_variables();
    const Path usual =
        Path(value_or(own, "XDG_CONFIG_HOME", value_or(own, "HOME") + "/.config")) / "git/ignore";
    luggage_.make_up(repository_.git_folder / "info/exclude",
                     read_file_if_present(named.empty() ? usual : repository_.top / named).value_or("") +
                         "\n" + read_file_if_present(own_git_path("info/exclude")).value_or(""));
  }

  Luggage& luggage_;
  const Strings& revisions_;
  TravellingRepository repository_;
  StringMap config_;
  Strings named_;  ///< The commits of HEAD and of the revisions.
  bool has_large_files_ = false;
};

}  // namespace

Command git_in(const Path& folder, const Strings& arguments, std::string input) {
  Variables variables = own_variables();
  const std::optional<Path> git = find_program("git", value_or(variables, "PATH", kDefaultPath));
  if (!git) fail(Fault::kInput, "git is not on PATH; install it");
  for (const char* name :
       {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR"})
    variables.erase(name);
  Strings argv{*git, "--no-optional-locks", "--literal-pathspecs", "-c", "core.fsmonitor=false"};
  append(argv, arguments);
  return {
      .argv = argv, .variables = variables, .directory = folder, .input = std::move(input), .capture = true};
}

StreamingGit::StreamingGit(const Command& command, int input, int output)
    : git_(spawn({command.argv, command.variables, command.directory, {input, output, messages_.get()}})) {}

Text StreamingGit::failure() const {
  int status = 0;
  waitpid(git_.pid, &status, 0);
  if (status == 0) return std::nullopt;
  lseek(messages_.get(), 0, SEEK_SET);
  return last_line(read_up_to(messages_.get(), kMiB, "git's messages"));
}

std::optional<Path> repository_around(const Path& folder) {
  if (is_present(folder / "HEAD") && is_folder(folder / "objects") && is_folder(folder / "refs"))
    return folder;
  for (Path top = folder;; top = top.parent_path()) {
    if (has_working_tree(top)) return top;
    if (!top.has_relative_path()) return std::nullopt;
  }
}

Strings commits_among(const Path& repository, const Strings& names) {
  std::string asked;
  for (const std::string& name : names) {
    if (!name.empty() && !contains(name, "\n")) asked += name + "^{commit}\n";
  }
  std::set<std::string> commits;
  for (const std::string& line :
       split(run_command(git_in(repository, {"cat-file", "--batch-check=%(objectname)"}, asked)).out, '\n')) {
    if (!contains(line, " ")) commits.insert(line);
  }
  return {commits.begin(), commits.end()};
}

void pack_repository(Luggage& luggage, const Path& top, const Strings& revisions) {
  if (!luggage.has_repository(top)) RepositoryPacker(luggage, top, revisions).pack();
}

}  // namespace sweepd
