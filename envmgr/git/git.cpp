#include "envmgr/git/git.hpp"

#include "base/hash.hpp"
#include "base/shell.hpp"
#include "base/text.hpp"
#include "envmgr/git/git_command.hpp"
#include "envmgr/git/mirror.hpp"
#include "envmgr/installer_output.hpp"

namespace sweepd {
namespace {

bool is_hash(std::string_view text) {
  return text.size() >= 4 && text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

/// Picks from `git ls-remote` as git itself would: a tag, peeled, before a branch.
std::string commit_in_listing(const std::string& listing, const std::string& ref) {
  StringMap commits;
  for (const std::string& line : split(listing, '\n')) {
    if (const Strings words = split_words(line); words.size() == 2) commits[words[1]] = words[0];
  }
  for (const char* space : {"", "refs/", "refs/tags/", "refs/heads/"}) {
    std::string commit = value_or(commits, space + ref + "^{}", value_or(commits, space + ref));
    if (!commit.empty()) return commit;
  }
  return "";
}

/// From "refs/heads/fix" or "refs/remotes/origin/fix".
std::string branch_called(std::string_view full_name) {
  const Strings parts = split(trim(full_name), '/');
  const std::ptrdiff_t skipped = full_name.starts_with("refs/heads/")     ? 2
                                 : full_name.starts_with("refs/remotes/") ? 3
                                                                          : 0;
  if (skipped == 0 || std::ssize(parts) <= skipped || contains(trim(full_name), "\n")) return "";
  return join({parts.begin() + skipped, parts.end()}, "/");
}

std::string branch_in_listing(const std::string& listing, const std::string& ref) {
  const Strings words = split_words(listing);
  if (is_listed(words, "refs/tags/" + ref)) return "";
  return is_listed(words, "refs/heads/" + ref) ? ref : branch_called(ref);
}

/// For a repository on this host. As in `git checkout`, A...B is the merge base, and either may be left out.
Strings question_for(const std::string& ref) {
  const std::size_t dots = ref.find("...");
  if (dots == std::string::npos) return {"rev-parse", "--quiet", "--verify", ref + "^{commit}"};
  return {"merge-base", "--", dots == 0 ? "HEAD" : ref.substr(0, dots),
          ref.ends_with("...") ? "HEAD" : ref.substr(dots + 3)};
}

/// `listing` is any git command in the repository.
[[noreturn]] void refuse_ref(const Checkout& checkout, Command listing) {
  const std::string ref = ref_of(checkout);
  if (contains(ref, "..."))
    reject(checkout.location,
           "{} has no merge base for '{}'; a shallow clone needs 'git fetch --unshallow', or in a workflow "
           "'fetch-depth: 0'",
           checkout.repo, ref);
  listing.argv = {listing.argv.front(), "-C", checkout.repo, "for-each-ref", "--format=%(refname:short)"};
  const Strings known =
      is_remote_repository(checkout.repo) ? Strings() : split_words(run_command(listing).out);
  const auto close = is_listed(known, "origin/" + ref) ? "origin/" + ref : nearest(ref, known);
  reject(checkout.location, "{} has no branch, tag or commit '{}'; {}", checkout.repo, ref,
         close ? formatted("did you mean '{}'?", *close) : "correct the ref");
}

}  // namespace

Pin pin_commit(const Checkout& checkout, const Variables& variables, const std::string& tool_path) {
  const Path git = require_git(find_program("git", value_or(variables, "PATH") + ":" + tool_path), checkout);
  std::string ref = ref_of(checkout);
  const bool is_remote = is_remote_repository(checkout.repo);
  if (is_remote && is_hash(ref) && ref.size() >= 40) return {ref};
  Command command{.variables = variables, .capture = true, .timeout = kPinTimeout};
  command.variables["GIT_TERMINAL_PROMPT"] = "0";
  // Or git would take a mistyped folder for the repository around it.
  command.variables["GIT_CEILING_DIRECTORIES"] = Path(checkout.repo).parent_path();
  supply_password(command.variables, checkout.repo);
  command.argv = is_remote ? Strings{git, "ls-remote", without_passwords(checkout.repo), ref, ref + "^{}"}
                           : Strings{git, "-C", checkout.repo};
  if (!is_remote) append(command.argv, question_for(ref));
  const CommandResult result = run_command(command);
  if (!result.ok() && !result.messages.empty()) {
    reject(checkout.location, "cannot read the repository {}: {}", checkout.repo,
           installer_reason(result.messages));
  }
  const std::string commit = is_remote ? commit_in_listing(result.out, ref) : std::string(trim(result.out));
  if (commit.empty() && !(is_remote && is_hash(ref))) refuse_ref(checkout, command);
  if (!is_remote) command.argv = {git, "-C", checkout.repo, "rev-parse", "--symbolic-full-name", ref};
  return {checkout.follow_date ? "" : commit,
          is_remote ? branch_in_listing(result.out, ref) : branch_called(run_command(command).out)};
}

StringMap resolve_commits(Workshop& workshop) {
  const std::vector<Checkout>& checkouts = workshop.request.recipe.checkouts;
  StringMap commits;
  for (const Checkout& checkout : checkouts) {
    std::string& commit = commits[checkout.name] = checkout.commit;
    if (checkout.follow_date) {
      const std::string time = Mirror(workshop, checkouts.front()).with_repair([&](Mirror& source) {
        return source.commit_time(commits.at(""));
      });
      commit =
          Mirror(workshop, checkout).with_repair([&](Mirror& mirror) { return mirror.last_commit_by(time); });
    } else if (commit.empty()) {
      commit = Mirror(workshop, checkout).with_repair([&](Mirror& mirror) {
        return mirror.commit_named(ref_of(checkout));
      });
    }
  }
  return commits;
}

StringMap resolve_histories(Workshop& workshop, const StringMap& commits) {
  StringMap histories;
  for (const Checkout& checkout : workshop.request.recipe.checkouts)
    histories[checkout.name] = Mirror(workshop, checkout).with_repair([&](Mirror& mirror) {
      return mirror.history_of(commits.at(checkout.name));
    });
  return histories;
}

void check_out(Workshop& workshop, const Checkout& checkout, const std::string& commit, const Path& folder) {
  workshop.say(formatted("checking out {} at {}", checkout.repo, commit));
  Mirror(workshop, checkout).with_repair([&](Mirror& mirror) {
    mirror.clone_to(folder, commit);
    return commit;
  });
}

void take_same_files(Workshop& workshop, const Checkout& checkout, const std::string& commit,
                     const Path& folder) {
  for (const SameFiles& same : checkout.same) {
    if (same.commit == commit) continue;
    const Path other = workshop.scratch() / ("same-" + same.commit);
    if (!is_present(other)) check_out(workshop, checkout, same.commit, other);
    // In this commit, a folder on the way may be a link that leads out of the checkout.
    Path parent = folder;
    for (const Path& part : Path(same.path).parent_path()) {
      parent /= part;
      if (!is_directory(std::filesystem::symlink_status(parent))) remove_tree(parent);
    }
    make_directories(parent);
    remove_tree(folder / same.path);
    using std::filesystem::copy_options;
    std::filesystem::copy(other / same.path, folder / same.path,
                          copy_options::recursive | copy_options::copy_symlinks);
  }
}

std::string hash_of_tags(Workshop& workshop, const std::string& url) {
  const auto git = workshop.find_tool("git");
  if (!git) return "";
  Command command{.argv = {*git, "ls-remote", "--tags", "--", without_passwords(url)},
                  .variables = workshop.installer_variables(),
                  .capture = true,
                  .timeout = kPinTimeout};
  command.variables["GIT_TERMINAL_PROMPT"] = "0";
  supply_password(command.variables, url);
  const CommandResult result = run_command(command);
  return result.ok() && !result.out.empty() ? hash_text(result.out) : "";
}

}  // namespace sweepd
