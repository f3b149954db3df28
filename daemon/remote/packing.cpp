#include "daemon/remote/packing.hpp"

#include "base/files.hpp"
#include "base/identity.hpp"
#include "base/shell.hpp"
#include "base/text.hpp"
#include "daemon/ab/messages.hpp"
#include "daemon/backfill/messages.hpp"
#include "daemon/bisect/messages.hpp"
#include "daemon/bundle/messages.hpp"
#include "daemon/host/messages.hpp"
#include "daemon/import/messages.hpp"
#include "daemon/remote/messages.hpp"
#include "daemon/remote/repository_luggage.hpp"
#include "daemon/score/messages.hpp"

namespace sweepd {
namespace {

/// Such a folder is made on each machine, or is made there by sweepd.
bool stays_behind(const Path& folder, const Path& sweep) {
  const std::string name = folder.filename();
  return is_one_of(name, {".git", "__pycache__", ".pixi", ".tox"}) || is_present(folder / "pyvenv.cfg") ||
         is_folder(folder / "conda-meta") ||
         (folder.parent_path() == sweep && is_one_of(name, {"results", "bisections"}));
}

/// The two ends of a range, or else the word itself.
Strings ends_in(const std::string& range) {
  const std::size_t dots = range.find("..");
  if (dots == std::string::npos) return {range};
  return {range.substr(0, dots), range.substr(dots + (contains(range, "...") ? 3 : 2))};
}

/// The ways in which a command may name the top of the repository that it is typed in.
Strings spellings_of(const Path& top, const Path& here) {
  const Variables own = own_variables();
  Strings tops{top};
  const std::string below = here.string().substr(top.string().size());
  // The shell knows it by the links that led into it.
  if (const std::string logical = value_or(own, "PWD");
      logical.size() > below.size() && logical.ends_with(below) && logical.starts_with('/')) {
    std::error_code is_stale;
    if (std::filesystem::equivalent(logical, here, is_stale))
      tops.push_back(logical.substr(0, logical.size() - below.size()));
  }
  const std::string home = value_or(own, "HOME", "/") + "/";
  for (const std::string& one : Strings(tops)) {
    if (one.starts_with(home)) tops.push_back("~/" + one.substr(home.size()));
  }
  return tops;
}

class RequestPacker {
 public:
  RequestPacker(Json request, std::function<Path()> root)
      : packed{std::move(request)}, root_(std::move(root)) {}

  void pack(const std::string& command) {
    const bool has_sweep = is_one_of(command, {SubmitSweep::kName, CheckSweep::kName, FillHistory::kName,
                                               BisectCommits::kName, SubmitAb::kName});
    packed.starts_run = has_sweep && command != CheckSweep::kName;
    if (command == FillHistory::kName) revisions_ = ends_in(text("commits"));
    if (command == SubmitAb::kName) take_refs_of_ab();
    if (has_sweep) take_sweep(command == BisectCommits::kName);
    if (command == SubmitAb::kName) take_repository_of_ab();
    if (command == ImportFiles::kName) take_inputs(request()["paths"]);
    if (command == ImportBundle::kName) take_input(request()["file"]);
    if (command == AskScore::kName) {
      for (const char* key : {"reference", "models"}) take_input(request()[key]);
    }
    if (is_one_of(command, {ExportBundle::kName, BackUp::kName})) expect_output();
    if (const std::string folder = text("folder"); is_folder(folder)) request()["folder"] = on_host(folder);
    if (request().contains("directory"))
      request()["directory"] = is_of_host_ ? root_() / kSpentFolders : on_host(here_);
    if (const std::string place = text("history");
        !place.empty() && !place.starts_with('/') && !contains(place, "://"))
      fail(Fault::kInput,
           "with --on, a folder for --history is one of that host; give its absolute path there");
  }

  PackedRequest packed;

 private:
  Json& request() { return packed.request; }
  [[nodiscard]] std::string text(const char* key) const { return text_member(packed.request, key); }
  [[nodiscard]] Path on_host(const Path& path) const { return resolve_path(root_(), path.relative_path()); }

  /// Its files, whether git ignores them or not. A link that leaves it gives what it leads to.
  void take_folder(const Path& folder, const Path& copy, const Path& sweep, int links_left = 4) {
    packed.luggage.add(copy, folder);
    walk_tree(folder, [&](const std::string& relative, const struct stat& status) {
      const Path path = folder / relative;
      if (S_ISDIR(status.st_mode) && stays_behind(path, sweep)) return false;
      if (S_ISDIR(status.st_mode) && packed.luggage.has_repository(path)) return false;
      packed.luggage.add(copy / relative, path);
      if (S_ISLNK(status.st_mode) && links_left > 0)
        follow_link(path, copy / relative, folder, links_left - 1);
      return true;
    });
  }

  void follow_link(const Path& link, const Path& copy, const Path& folder, int links_left) {
    std::error_code is_broken;
    const Path target = std::filesystem::canonical(link, is_broken);
    const bool is_relative = std::filesystem::read_symlink(link).is_relative();
    if (is_broken || is_within(folder, target) || (is_relative && is_within(target, folder))) return;
    // Those of an input are in a folder of their own. In a sweep, an absolute link may be meant for the host.
    if (copy != link) {
      packed.luggage.add(copy, target);
      if (is_folder(target)) take_folder(target, copy, {}, links_left);
    } else if (is_relative) {
      linked_.push_back(resolve_path(link.parent_path(), std::filesystem::read_symlink(link)));
    }
  }

  /// Gives the host's copy the links that lead along a path, unless a repository has them. Returns where it
  /// ends.
  Path take_way_to(const Path& path) {
    Path reached;
    for (const Path& part : path) {
      reached /= part;
      std::error_code is_gone;
      if (!std::filesystem::is_symlink(reached, is_gone) || !is_present(reached)) continue;
      const Path target = std::filesystem::canonical(reached);
      packed.luggage.tops.insert(reached);
      if (!packed.luggage.stamps.contains(reached))
        packed.luggage.make_up(reached, target.lexically_relative(reached.parent_path()), 'l');
      reached = target;
    }
    return reached;
  }

  void take_path(const Path& named) {
    // Also one that is gone, so that the host does not go on with its copy.
    const Path path = take_way_to(named);
    packed.luggage.tops.insert(path);
    if (!is_folder(path)) return packed.luggage.add(path, path);
    if (repository_around(path) == path) return pack_repository(packed.luggage, path, revisions_);
    take_folder(path, path, path);
  }

  // The daemon finds the repository of a folder that has been moved by this table, as its path may be
  // absolute.
  void take_needs(const SweepNeeds& needs, const Path& folder) {
    append(revisions_, needs.revisions);
    packed.variables = needs.pass_env;
    packed.sweep = folder;
    Strings folders = needs.sweeps;
    if (!folder.empty()) folders.push_back(folder);
    for (const Strings* list : {&needs.repositories, &std::as_const(folders)}) {
      for (const std::string& named : *list) {
        const Path path = std::filesystem::canonical(named);
        const std::optional<Path> top = repository_around(path);
        // A home folder that is a repository of settings has nothing to do with a sweep in it.
        if (top && (list == &needs.repositories || *top != value_or(own_variables(), "HOME")))
          pack_repository(packed.luggage, *top, revisions_);
        request()["moved"][named] = request()["moved"][on_host(named).string()] = on_host(path);
      }
    }
    for (const std::string& named : folders) take_path(std::filesystem::canonical(named));
    for (const std::string& path : needs.others) take_path(path);
    for (std::set<Path> taken; !linked_.empty();) {
      for (const Path& path : std::exchange(linked_, {})) {
        if (taken.insert(path).second) take_path(path);
      }
    }
  }

  // A word that names nothing here is left for the host, where it may be a name under `sweep_root`.
  void take_sweep(bool is_bisection) {
    Path folder = text("sweep").empty() ? Path() : here_ / text("sweep");
    if (folder.filename() == "sweep.yaml") folder = folder.parent_path();
    folder = is_folder(folder) ? std::filesystem::canonical(folder) : Path();
    if (!folder.empty()) request()["sweep"] = on_host(folder);
    // The host's copy of this folder may still have a sweep of that name.
    is_of_host_ = folder.empty() && !text("sweep").empty() && !request().contains("ab");
    const auto settings = request().value("set", Strings());
    const auto holds = [&](const char* name) { return is_present(folder / name); };
    // The host says that it is no sweep.
    if (!folder.empty() && !holds("sweep.yaml") && !holds("sweep.yml") && !holds("configs") &&
        !holds("config.yaml"))
      return packed.luggage.add(folder, folder);
    if (!folder.empty() || !settings.empty())
      take_needs(ask_worker(FindNeeds{folder, settings, is_bisection}), folder);
    if (!trim(text("matrix")).starts_with('{')) take_input(request()["matrix"]);
  }

  /// The host's copy has no reflog and no upstream, so a name that needs them goes as its commit.
  void take_refs_of_ab() {
    Json& ab = request()["ab"];
    std::vector<Json*> refs{&ab["base"], &ab["head"]};
    for (Json& other : ab["others"]) refs.push_back(&other);
    const std::string other_side = ab["head"] == std::string(kWorktree) ? "HEAD" : ab["head"];
    for (Json* ref : refs) {
      const auto typed = ref->get<std::string>();
      if (contains(typed, "..."))
        append(revisions_, split_words(run_command(git_in(here_, {"merge-base", "--end-of-options",
                                                                  ends_in(typed)[0], other_side}))
                                           .out));
      for (const std::string& end : ends_in(typed)) {
        revisions_.push_back(end);
        const Strings commits = contains_any(end, {"@{", "_HEAD"}) ? commits_among(here_, {end}) : Strings();
        if (!commits.empty()) *ref = replace_all(ref->get<std::string>(), end, commits.front());
      }
    }
  }

  void take_repository_of_ab() {
    const std::optional<Path> top = repository_around(here_);
    if (!top)
      fail(Fault::kInput,
           "ab compares two versions of a git repository, and {} is not inside one; change to a folder that "
           "is",
           here_.string());
    pack_repository(packed.luggage, *top, revisions_);
    for (const std::string& spelling : spellings_of(*top, here_))
      request()["moved"][spelling] = on_host(*top);
    const std::string save = text_member(request()["ab"], "save");
    if (save.empty()) return;
    const Path folder = resolve_path(here_, save);
    if (is_present(folder / "sweep.yaml") || is_present(folder / "configs"))
      fail(Fault::kInput, "{} holds a sweep already; choose another folder for --save", folder.string());
    request()["ab"]["save"] = spent_folder() / "saved";
    packed.output = {spent_folder() / "saved", folder};
  }

  const Path& spent_folder() {
    if (packed.spent.empty()) {
      packed.spent = root_() / kSpentFolders / random_token().substr(0, 12);
      packed.luggage.make_up(as_luggage(packed.spent / ".keep"), "");
    }
    return packed.spent;
  }

  [[nodiscard]] Path as_luggage(const Path& of_host) const {
    return "/" / of_host.lexically_relative(root_());
  }

  /// Apart from the copies of repositories, where it would pass for uncommitted work.
  void take_input(Json& word) {
    const std::string name = word.is_string() ? word.get<std::string>() : "";
    if (name.empty() || !is_present(here_ / name)) return;
    const Path typed = resolve_path(here_, name);
    const Path path = std::filesystem::canonical(typed);
    const Path copy = Path("/") / kInputFolder / typed.relative_path();
    packed.luggage.tops.insert(copy);
    packed.luggage.add(copy, path);
    if (is_folder(path)) take_folder(path, copy, {});
    word = on_host(copy);
  }

  void take_inputs(Json& words) {
    for (Json& word : words) take_input(word);
  }

  void expect_output() {
    const Path file = resolve_path(here_, text("file"));
    if (is_folder(file) || !is_folder(file.parent_path()))
      fail(Fault::kInput, "cannot write {}: name a file in a folder that exists", file.string());
    packed.output = {spent_folder() / "output", file};
    request()["file"] = packed.output->first;
  }

  std::function<Path()> root_;
  Path here_ = std::filesystem::current_path();
  bool is_of_host_ = false;  ///< Its sweep is.
  Strings revisions_;
  std::vector<Path> linked_;
};

}  // namespace

PackedRequest pack_request_about(const Path& sweep, Json request, const Path& root) {
  PackedRequest packed = pack_request(SubmitSweep::kName, {{"sweep", sweep}}, [&] { return root; });
  packed.request = std::move(request);
  packed.request["directory"] = resolve_path(root, sweep.relative_path());
  return packed;
}

PackedRequest pack_request(const std::string& command, Json request, std::function<Path()> root) {
  RequestPacker packer(std::move(request), std::move(root));
  packer.pack(command);
  return std::move(packer.packed);
}

}  // namespace sweepd
