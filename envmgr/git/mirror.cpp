#include "envmgr/git/mirror.hpp"

#include <thread>

#include "base/hash.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "envmgr/git/snapshot.hpp"
#include "envmgr/git/working_tree.hpp"
#include "envmgr/logins.hpp"
#include "envmgr/venv/requirement.hpp"

namespace sweepd {

Mirror::Mirror(Workshop& workshop, const Checkout& checkout)
    : workshop_(workshop),
      checkout_(checkout),
      git_(workshop, checkout),
      name_(std::string(kMirrorPrefix) + workshop.cache.key_for(checkout.repo)),
      lock_(workshop.cache.lock(name_, LockMode::kExclusive)),
      folder_(workshop.cache.downloads(name_)) {
  // The mirror of a partial clone fetches what it lacks from that clone's own remote.
  const Path origin = local_folder_of(checkout.repo);
  if (!origin.empty() && contains(read_file_if_present(folder_ / "config").value_or(""), "promisor"))
    git_.adopt_remotes_of(origin);
}

std::string Mirror::with_repair(const std::function<std::string(Mirror&)>& use) {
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

std::string Mirror::commit_named(const std::string& name) {
  if (auto commit = lookup(name)) return *commit;
  if (const auto objects = workshop_.cache.find_snapshot(name)) {
    adopt_snapshot(name, *objects);
    return name;
  }
  fetch({"+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"});
  if (!lookup(name) && checkout_.ref == kWorktree && !git_.ask(checkout_.repo, {"cat-file", "-e", name}))
    fail(Fault::kFailure,
         "the copy of the uncommitted files has left the cache since its run ended; submit again");
  // A commit on no branch, as a CI checkout or a pull request has.
  if (!lookup(name) && name.size() >= 40 && !contains_any(name, {"~", "^"}) && !fetch_beyond_clone(name))
    fetch({name});
  if (auto commit = lookup(name)) return *commit;
  fail(Fault::kFailure, "{} has no commit '{}'; correct the ref", checkout_.repo, name);
}

std::string Mirror::commit_time(const std::string& commit) {
  return git_.run(folder_, {"show", "--no-patch", "--format=%ct", commit_named(commit)});
}

std::string Mirror::last_commit_by(const std::string& time) {
  fetch({"+" + ref_of(checkout_) + ":refs/sweepd/followed"});
  std::string commit =
      git_.run(folder_, {"rev-list", "-1", "--first-parent", "--min-age=" + time, "refs/sweepd/followed"});
  if (commit.empty())
    fail(Fault::kFailure, "companion '{}' has no commit as old as the source's; use 'ref'", checkout_.name);
  return commit;
}

std::string Mirror::history_of(const std::string& commit) {
  catch_up();
  const std::string tags = git_.run(folder_, {"for-each-ref", "--merged", commit_named(commit), "refs/tags"});
  const bool is_shallow = is_present(folder_ / "shallow");
  return hash_text(tags + (is_shallow ? git_.run(folder_, {"rev-list", "--max-parents=0", commit}) : ""));
}

std::string Mirror::ask(const Strings& arguments) { return git_.run(folder_, arguments); }

void Mirror::clone_to(const Path& folder, const std::string& commit) {
  remove_tree(folder);
  const std::string full = commit_named(commit);
  make_directories(folder);
  git_.run(folder, {"init", "--quiet"});
  if (copy_partial_clone(git_, folder_, folder)) {
    git_.run(folder, {"fetch", "--quiet", "--update-shallow", folder_, "+refs/heads/*:refs/remotes/origin/*",
                      "+refs/tags/*:refs/tags/*"});
    git_.run(folder, {"remote", "add", "origin", folder_});
  } else {
    remove_tree(folder);
    git_.run(folder_, {"tag", "--force", "sweepd-checkout", full});
    git_.run(folder_, {"clone", "--quiet", "--no-checkout", "--origin=origin", folder_, folder});
    for (const Path& repository : {folder_, folder})
      git_.run(repository, {"tag", "--delete", "sweepd-checkout"});
  }
  const unsigned workers = std::clamp(std::thread::hardware_concurrency(), 1U, 8U);
  git_.run(folder,
           {"-c", formatted("checkout.workers={}", workers), "checkout", "--quiet", "--detach", full});
  // The masked URL is the one that stays on disk.
  git_.run(folder, {"remote", "set-url", "origin", checkout_.repo});
  complete_working_tree(git_, folder, local_folder_of(checkout_.repo));
}

std::optional<std::string> Mirror::lookup(const std::string& name) {
  return git_.ask(folder_, {"rev-parse", "--quiet", "--verify", name + "^{commit}"});
}

void Mirror::catch_up() {
  const Path record = folder_ / "sweepd-origin.json";
  const Json known = read_json_file(record).value_or(Json());
  if (member(known, "run") == workshop_.request.run_token) return;
  Command listing = git_.command(folder_, {"ls-remote", "--tags", checkout_.repo});
  listing.echo = false;
  listing.timeout = kPinTimeout;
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

std::string Mirror::origins_depth() {
  const Path repo = path_of_url(checkout_.repo).value_or(checkout_.repo);
  if (!repo.is_absolute()) return "";
  const CommandResult file = run_command(git_.command(repo, {"rev-parse", "--git-path", "shallow"}));
  return hash_text(read_file_if_present(repo / trim(file.out)).value_or(""));
}

void Mirror::fetch(const Strings& refspecs) {
  workshop_.cache_grew = true;
  if (const Path origin = local_folder_of(checkout_.repo); !origin.empty())
    copy_partial_clone(git_, origin, folder_);
  Strings arguments{
      "fetch",       "--quiet", "--update-shallow", "--no-write-fetch-head", "--no-recurse-submodules",
      checkout_.repo};
  append(arguments, refspecs);
  git_.run(folder_, arguments);
}

bool Mirror::fetch_beyond_clone(const std::string& commit) {
  const Path clone = local_folder_of(checkout_.repo);
  if (clone.empty() || !is_present(folder_ / "shallow") ||
      git_.run_quietly(clone, {"cat-file", "-e", commit}).ok())
    return false;
  const std::string upstream = upstream_of(git_, clone);
  if (upstream.empty()) return false;
  Command command =
      git_.command(folder_, {"fetch", "--quiet", "--depth=1", "--no-tags", "--no-write-fetch-head",
                             "--no-recurse-submodules", upstream, commit});
  // CI's checkout leaves its token in these.
  for (const std::string& entry :
       split(git_.run_quietly(clone, {"config", "-z", "--get-regexp", R"(^http\.)"}).out, '\0'))
    add_git_setting(command.variables, entry.substr(0, entry.find('\n')), entry.substr(entry.find('\n') + 1));
  return run_command(command).ok();
}

StringMap Mirror::read_files(const std::string& commit, const Strings& paths) {
  Command command =
      git_.command(folder_, {"cat-file", "--batch=%(objecttype) %(objectsize)", "--follow-symlinks"});
  const std::string full = commit_named(commit);
  for (const std::string& path : paths) command.input += formatted("{}:{}\n", full, path);
  const std::string out =
      workshop_.insist({"git", [&](bool /*distrust_cache*/) { return run_command(command); }, false}).out;
  StringMap files;
  std::size_t at = 0;
  for (const std::string& path : paths) {
    const std::size_t body = out.find('\n', at) + 1;
    const Strings header = split_words(out.substr(at, body - at));
    const auto size = parse_integer(header.back());
    if (size && header.front() == "blob") files[path] = out.substr(body, static_cast<std::size_t>(*size));
    at = size ? body + static_cast<std::size_t>(*size) + 1 : body;
  }
  return files;
}

// As a pack of its own, so that the mirror and its clones outlive the snapshot.
void Mirror::adopt_snapshot(const std::string& commit, const Path& objects) {
  const std::string parent = commit_named(read_snapshot(git_, folder_, objects, commit).parent);
  Command command = git_.command(folder_, {"pack-objects", "--quiet", "--revs", "objects/pack/pack"});
  command.variables["GIT_ALTERNATE_OBJECT_DIRECTORIES"] = objects;
  command.input = formatted("{}\n^{}\n", commit, parent);
  workshop_.insist({"git", [&](bool /*distrust_cache*/) { return run_command(command); }, false});
}

}  // namespace sweepd
