#include "envmgr/git/git.hpp"

#include "base/hash.hpp"
#include "base/json.hpp"
#include "base/shell.hpp"
#include "base/text.hpp"
#include "envmgr/git/git_command.hpp"
#include "envmgr/git/working_tree.hpp"
#include "envmgr/installer_output.hpp"
#include "envmgr/venv/requirement.hpp"

namespace sweepd {
namespace {

constexpr Seconds kPinTimeout{60};

std::string ref_of(const Checkout& checkout) { return checkout.ref.empty() ? "HEAD" : checkout.ref; }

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

/// A bare copy of one repository in the cache, locked for as long as this lives.
class Mirror {
 public:
  Mirror(Workshop& workshop, const Checkout& checkout)
      : workshop_(workshop),
        checkout_(checkout),
        git_(workshop, checkout),
        name_(std::string(kMirrorPrefix) + workshop.cache.key_for(checkout.repo)),
        lock_(workshop.cache.lock(name_, LockMode::kExclusive)),
        folder_(workshop.cache.downloads(name_)) {}

  /// A git that was killed, or a power cut, can leave a mirror damaged. Then it starts from nothing, once.
  std::string with_repair(const std::function<std::string(Mirror&)>& use) {
    for (bool may_repair = !list_folder(folder_).empty();; may_repair = false) {
      try {
        git_.run(folder_, {"init", "--quiet", "--bare"});
        return use(*this);
      } catch (const Error& error) {
        const bool is_gits_own =
            std::string_view(error.what()).starts_with("git: ") &&
            !contains_any(error.what(), {"network fault", "not our ref", "Authentication"});
        if (!may_repair || !is_gits_own || error.fault() == Fault::kNoSpace) throw;
      }
      workshop_.say("the mirror of " + checkout_.repo + " may be damaged; fetching it again");
      remove_tree(folder_);
      make_directories(folder_);
    }
  }

  /// Fetches only if the commit is not here yet.
  std::string commit_named(const std::string& name) {
    if (auto commit = lookup(name)) return *commit;
    fetch({"+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"});
    // A commit on no branch, as a CI checkout or a pull request has.
    if (!lookup(name) && name.size() >= 40) fetch({name});
    if (auto commit = lookup(name)) return *commit;
    fail(Fault::kFailure, "{} has no commit '{}'; correct 'ref'", checkout_.repo, name);
  }

  std::string commit_time(const std::string& commit) {
    return git_.run(folder_, {"show", "--no-patch", "--format=%ct", commit_named(commit)});
  }

  std::string last_commit_by(const std::string& time) {
    fetch({"+" + ref_of(checkout_) + ":refs/sweepd/followed"});
    std::string commit =
        git_.run(folder_, {"rev-list", "-1", "--first-parent", "--min-age=" + time, "refs/sweepd/followed"});
    if (commit.empty())
      fail(Fault::kFailure, "companion '{}' has no commit as old as the source's; use 'ref'", checkout_.name);
    return commit;
  }

  /// The tags that lead to a commit, and where its history is cut off.
  std::string history_of(const std::string& commit) {
    catch_up();
    const std::string tags =
        git_.run(folder_, {"for-each-ref", "--merged", commit_named(commit), "refs/tags"});
    const bool is_shallow = is_present(folder_ / "shallow");
    return hash_text(tags + (is_shallow ? git_.run(folder_, {"rev-list", "--max-parents=0", commit}) : ""));
  }

  std::string ask(const Strings& arguments) { return git_.run(folder_, arguments); }

  void clone_to(const Path& folder, const std::string& commit) {
    remove_tree(folder);
    const std::string full = commit_named(commit);
    make_directories(folder);
    git_.run(folder, {"init", "--quiet"});
    if (copy_partial_clone(git_, folder_, folder)) {
      git_.run(folder, {"fetch", "--quiet", "--update-shallow", folder_,
                        "+refs/heads/*:refs/remotes/origin/*", "+refs/tags/*:refs/tags/*"});
      git_.run(folder, {"remote", "add", "origin", folder_});
    } else {
      remove_tree(folder);
      git_.run(folder_, {"tag", "--force", "sweepd-checkout", full});
      git_.run(folder_, {"clone", "--quiet", "--no-checkout", "--origin=origin", folder_, folder});
      for (const Path& repository : {folder_, folder})
        git_.run(repository, {"tag", "--delete", "sweepd-checkout"});
    }
    git_.run(folder, {"checkout", "--quiet", "--detach", full});
    // The masked URL is the one that stays on disk.
    git_.run(folder, {"remote", "set-url", "origin", checkout_.repo});
    complete_working_tree(git_, folder, local_folder_of(checkout_.repo));
  }

 private:
  std::optional<std::string> lookup(const std::string& name) {
    return git_.ask(folder_, {"rev-parse", "--quiet", "--verify", name + "^{commit}"});
  }

  /// Tags move, and a shallow clone is deepened, with no new commit to fetch.
  void catch_up() {
    const Path record = folder_ / "sweepd-origin.json";
    const Json known = read_json_file(record).value_or(Json());
    if (member(known, "run") == workshop_.request.run_token) return;
    Command listing = git_.command(folder_, {"ls-remote", "--tags", checkout_.repo});
    std::tie(listing.echo, listing.timeout) = std::pair(false, kPinTimeout);
    const CommandResult tags = run_command(listing);
    if (!tags.ok())
      return workshop_.say("cannot list the tags of " + checkout_.repo + "; using those fetched before");
    const Json now{
        {"run", workshop_.request.run_token}, {"tags", hash_text(tags.out)}, {"depth", origins_depth()}};
    if (known.is_null() ? is_present(folder_ / "shallow") : member(known, "depth") != now.at("depth")) {
      remove_tree(folder_);
      make_directories(folder_);
      git_.run(folder_, {"init", "--quiet", "--bare"});
    }
    if (member(known, "tags") != now.at("tags") || !is_present(record))
      fetch({"--prune", "+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"});
    replace_file(record, dump_json(now), Durability::kCached);
  }

  std::string origins_depth() {
    const Path repo = path_of_url(checkout_.repo).value_or(checkout_.repo);
    if (!repo.is_absolute()) return "";
    const CommandResult file = run_command(git_.command(repo, {"rev-parse", "--git-path", "shallow"}));
    return hash_text(read_file_if_present(repo / trim(file.out)).value_or(""));
  }

  void fetch(const Strings& refspecs) {
    workshop_.cache_grew = true;
    if (const Path origin = local_folder_of(checkout_.repo); !origin.empty())
      copy_partial_clone(git_, origin, folder_);
    Strings arguments{
        "fetch",       "--quiet", "--update-shallow", "--no-write-fetch-head", "--no-recurse-submodules",
        checkout_.repo};
    append(arguments, refspecs);
    git_.run(folder_, arguments);
  }

  Workshop& workshop_;
  const Checkout& checkout_;
  Git git_;
  std::string name_;
  Fd lock_;
  Path folder_;
};

}  // namespace

std::string pin_commit(const Checkout& checkout, const Variables& variables, const std::string& tool_path) {
  const Path git = require_git(find_program("git", value_or(variables, "PATH") + ":" + tool_path), checkout);
  std::string ref = ref_of(checkout);
  const bool is_remote = is_remote_repository(checkout.repo);
  if (is_remote && is_hash(ref) && ref.size() >= 40) return ref;
  Command command{.variables = variables, .capture = true, .timeout = kPinTimeout};
  command.variables["GIT_TERMINAL_PROMPT"] = "0";
  // Or git would take a mistyped folder for the repository around it.
  command.variables["GIT_CEILING_DIRECTORIES"] = Path(checkout.repo).parent_path();
  supply_password(command.variables, mask_url_passwords(checkout.repo), checkout.repo);
  command.argv =
      is_remote ? Strings{git, "ls-remote", mask_url_passwords(checkout.repo), ref, ref + "^{}"}
                : Strings{git, "-C", checkout.repo, "rev-parse", "--quiet", "--verify", ref + "^{commit}"};
  const CommandResult result = run_command(command);
  if (!result.ok() && !result.messages.empty()) {
    reject(checkout.location, "cannot read the repository {}: {}", checkout.repo,
           installer_reason(result.messages));
  }
  const std::string commit = is_remote ? commit_in_listing(result.out, ref) : std::string(trim(result.out));
  if (commit.empty() && !(is_remote && is_hash(ref))) {
    reject(checkout.location, "{} has no branch, tag or commit '{}'; correct 'ref'", checkout.repo, ref);
  }
  return checkout.follow_date ? "" : commit;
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

std::vector<Commit> read_history(Workshop& workshop, std::string& start, std::string& end, std::size_t most) {
  Checkout source = workshop.request.recipe.checkouts.front();
  for (std::string* name : {&start, &end}) {
    source.ref = *name;
    try {
      Checkout revealed = source;
      revealed.repo = workshop.reveal_passwords(source.repo);
      *name = pin_commit(revealed, workshop.installer_variables(), workshop.request.tool_path);
      if (is_remote_repository(source.repo))
        *name = Mirror(workshop, source).with_repair([&](Mirror& mirror) {
          return mirror.commit_named(name->empty() ? source.ref : *name);
        });
    } catch (const Error& error) {
      throw Error(Fault::kInput,
                  replace_all(error.what(), "'ref'",
                              name == &start ? "'start' in config.yaml" : "'end' in config.yaml"));
    }
  }
  const Strings listing{"rev-list",
                        "--topo-order",
                        "--reverse",
                        "--boundary",
                        formatted("--max-count={}", most + 1),
                        "--format=%m%x1f%H%x1f%P%x1f%ci%x1f%an%x1f%s",
                        end,
                        "^" + start,
                        "--"};
  Command local{.argv = {require_git(workshop.find_tool("git"), source), "-C", source.repo},
                .variables = workshop.installer_variables(),
                .capture = true};
  append(local.argv, listing);
  const std::string text =
      is_remote_repository(source.repo)
          ? Mirror(workshop, source).ask(listing)
          : workshop.insist({"git", [&](bool /*distrust_cache*/) { return run_command(local); }, false}).out;
  std::vector<Commit> history;
  std::size_t inside = 0;
  for (const std::string& line : split(text, '\n')) {
    const Strings fields = split(line + "\x1f", '\x1f');
    if (fields.size() < 6) continue;
    inside += fields[0] == "-" ? 0 : 1;
    history.push_back({fields[1], fields[0] == "-" ? Strings() : split_words(fields[2]), fields[3],
                       one_line(fields[4], 100), one_line(fields[5], 200)});
  }
  if (inside > most)
    fail(Fault::kInput, "there are more commits between the ends than the limit of {}; choose nearer ones",
         most);
  return history;
}

void check_out(Workshop& workshop, const Checkout& checkout, const std::string& commit, const Path& folder) {
  workshop.say(formatted("checking out {} at {}", checkout.repo, commit));
  Mirror(workshop, checkout).with_repair([&](Mirror& mirror) {
    mirror.clone_to(folder, commit);
    return commit;
  });
}

std::string hash_of_tags(Workshop& workshop, const std::string& url) {
  const auto git = workshop.find_tool("git");
  if (!git) return "";
  Command command{.argv = {*git, "ls-remote", "--tags", "--", mask_url_passwords(url)},
                  .variables = workshop.installer_variables(),
                  .capture = true,
                  .timeout = kPinTimeout};
  command.variables["GIT_TERMINAL_PROMPT"] = "0";
  supply_password(command.variables, mask_url_passwords(url), url);
  const CommandResult result = run_command(command);
  return result.ok() && !result.out.empty() ? hash_text(result.out) : "";
}

}  // namespace sweepd
