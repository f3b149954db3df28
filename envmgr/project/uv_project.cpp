// A project with a uv.lock.

#include <sys/utsname.h>

#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "envmgr/backend.hpp"
#include "envmgr/project/project_files.hpp"
#include "envmgr/venv/build_inputs.hpp"
#include "envmgr/venv/distributions.hpp"
#include "envmgr/venv/pip_input.hpp"

namespace sweepd {
namespace {

/// The hashes of the wheels that this Python might install; empty if it would build from source, or if one
/// has no hash. `python` is as in "cp311".
std::string wheel_hashes(const UvLock::Package& package, const std::string& python) {
  utsname host{};
  uname(&host);
  std::set<std::string> hashes;
  for (const auto& [url, hash] : package.wheels) {
    const std::string tags = url.substr(url.rfind('/') + 1);
    const bool fits_host =
        contains(tags, "-any.whl") || (contains(tags, "linux") && !contains(tags, "musl") &&
                                       contains(tags, static_cast<const char*>(host.machine)));
    if (fits_host && contains_any(tags, {"py3-none-", "-abi3-", formatted("-{0}-{0}-", python)}))
      hashes.insert(hash);
  }
  return hashes.contains("") ? "" : join({hashes.begin(), hashes.end()}, " ");
}

UvLock read_uv_lock(const Lock& lock, const Environment& environment) {
  return parse_uv_lock(read_file(project_folder(environment, lock.project.root) / "uv.lock"));
}

std::set<std::string> versions_in(const UvLock& file) {
  std::set<std::string> versions;
  for (const UvLock::Package& package : file.packages) versions.insert(package.name + " " + package.version);
  return versions;
}

/// `uv sync` for one environment.
class UvSync {
 public:
  UvSync(Workshop& workshop, const Lock& lock, const Environment& environment)
      : workshop_(workshop), lock_(lock), prefix_(environment.prefix) {
    const ProjectSpec& spec = workshop.request.config.project.value();
    command_ = {.argv = {project_tool(workshop, ProjectTool::kUv), "sync", "--inexact",
                         "--no-python-downloads", "--python", prefix_ / "bin/python"},
                .variables = project_tool_variables(workshop, environment),
                .directory = project_folder(environment, spec.path),
                .echo = true};
    for (const std::string& extra : spec.extras) command_.argv.push_back("--extra=" + extra);
    for (const std::string& group : spec.groups) command_.argv.push_back("--group=" + group);
    // The user may go on editing a project that is not in a checkout.
    if (spec.path.is_absolute()) command_.argv.emplace_back("--no-editable");
    // It holds what uv built from source, which rests on the other packages too.
    command_.variables["UV_CACHE_DIR"] = workshop.cache.downloads(
        "uv-" + workshop.cache.key_for({build_inputs(workshop), lock.base_key, hash_of_lock(environment)}));
    const PipInput input(workshop);
    for (const PipInput::Line& line : input.requirements) {
      if (input.lists(line.parsed.name)) overridden_.push_back(line.parsed.name);
    }
  }

  /// uv calls a lock file stale if the user's index is another than its own, as a mirror is. A checkout's
  /// copy is then locked again, as `uv run` would, which must leave each version as it is.
  void follow_users_index(const Environment& environment) {
    Command locking = command_;
    locking.argv = {command_.argv.front(), "lock", "--no-python-downloads", "--python",
                    prefix_ / "bin/python"};
    locking.echo = false;
    Command checking = locking;
    checking.argv.emplace_back("--locked");
    if (!contains(run_command(checking).messages, "needs to be updated")) return;
    const UvLock before = read_uv_lock(lock_, environment);
    for (const std::string& index : before.indexes) checking.argv.push_back("--index=" + index);
    if (!run_command(checking).ok()) return;
    if (lock_.project.root.is_absolute() || !run_command(locking).ok() ||
        versions_in(read_uv_lock(lock_, environment)) != versions_in(before))
      fail(Fault::kFailure,
           "uv.lock was made with the index {}, and your uv settings name another, from which sweepd cannot "
           "take the "
           "same versions; name the lock's index in UV_DEFAULT_INDEX",
           join_some({before.indexes.begin(), before.indexes.end()}, 2));
  }

  /// What the lock file would add to the environment, by name, each with its version or its place.
  StringMap plan() {
    StringMap planned;
    Command asking = with({"--locked", "--dry-run"}, overridden_);
    // The list goes to stderr, of which only the end would be kept.
    asking.argv.insert(
        asking.argv.begin(),
        {"/bin/sh", "-c", R"("$@" 2>"$0"; status=$?; grep -v '^ [-+] ' "$0" >&2; exit $status)",
         workshop_.scratch() / "plan"});
    run_project_tool(workshop_, lock_.project, asking);
    for (const std::string& line : split(read_file(workshop_.scratch() / "plan"), '\n')) {
      const Requirement parsed = line.starts_with(" + ") ? parse_requirement(line.substr(3)) : Requirement();
      if (!parsed.name.empty()) planned[parsed.name] = exact_version(parsed).value_or(parsed.location);
    }
    return planned;
  }

  /// sweepd's store is the cache of these.
  void install_only(const Strings& names, const StringMap& planned) {
    Strings left_out = overridden_;
    for (const auto& [name, version] : planned) {
      if (!is_listed(names, name)) left_out.push_back(name);
    }
    run_project_tool(workshop_, lock_.project,
                     with({"--frozen", "--no-cache", "--link-mode=hardlink"}, left_out));
  }

  void install_rest(const UvLock& file) {
    Strings arguments{"--locked", "--link-mode=copy"};
    // uv takes a local project's build for good until its pyproject.toml changes.
    for (const std::string& name : file.local_names) arguments.push_back("--reinstall-package=" + name);
    run_project_tool(workshop_, lock_.project, with(arguments, overridden_));
  }

  /// Why the config's own packages do not fit the lock's, if they do not.
  [[nodiscard]] Strings conflicts() const {
    const CommandResult checked = run_command(
        {.argv = {command_.argv.front(), "pip", "check", "--no-config", "--python", prefix_ / "bin/python"},
         .variables = command_.variables});
    Strings lines = split(checked.messages, '\n');
    std::erase_if(lines, [](const std::string& line) { return !line.starts_with("The package"); });
    return lines.empty() ? Strings()
                         : Strings{"its packages do not fit those of uv.lock: " + join_some(lines, 2)};
  }

 private:
  [[nodiscard]] std::string hash_of_lock(const Environment& environment) const {
    return hash_file(project_folder(environment, lock_.project.root) / "uv.lock");
  }

  [[nodiscard]] Command with(const Strings& arguments, const Strings& left_out) const {
    Command command = command_;
    append(command.argv, arguments);
    for (const std::string& name : left_out) command.argv.push_back("--no-install-package=" + name);
    return command;
  }

  Workshop& workshop_;
  const Lock& lock_;
  Path prefix_;
  Command command_;
  Strings overridden_;  ///< The config pins these itself.
};

/// Those of the planned packages that are wheels from an index, and so can be shared.
std::vector<LockedPackage> storable_packages(const UvLock& file, const StringMap& planned,
                                             const Path& prefix) {
  std::string python = site_packages(prefix).parent_path().filename();
  std::erase_if(python, [](char c) { return !is_digit(c); });
  std::map<std::string, std::vector<const UvLock::Package*>> candidates;
  for (const UvLock::Package& package : file.packages) {
    if (value_or(planned, package.name) == package.version) candidates[package.name].push_back(&package);
  }
  std::vector<LockedPackage> packages;
  for (const auto& [name, found] : candidates) {
    // Two indexes may each have that version, and only uv knows which is meant.
    const std::string hashes = found.size() == 1 ? wheel_hashes(*found.front(), "cp" + python) : "";
    if (!hashes.empty())
      packages.push_back({name, found.front()->version, name + "==" + found.front()->version, hashes});
  }
  return packages;
}

/// A venv, filled by the real uv. The config's own packages go beside the lock's, and win only where it pins
/// them.
class UvProjectBackend : public EnvBackend {
 public:
  [[nodiscard]] Lock resolve(Workshop& workshop, const ProjectFiles& project) const override {
    project_tool(workshop, ProjectTool::kUv);
    Lock lock = venv_backend().resolve(workshop, project);
    if (lock.installer == Installer::kAuto) lock.installer = Installer::kUv;
    return lock;
  }

  EnvFacts create_base(Workshop& workshop, const Lock& lock, const Path& prefix) const override {
    return venv_backend().create_base(workshop, lock, prefix);
  }

  Assembled install_packages(Workshop& workshop, const Lock& lock,
                             const Environment& environment) const override {
    UvSync sync(workshop, lock, environment);
    sync.follow_users_index(environment);
    const StringMap planned = sync.plan();
    Lock both = lock;
    std::erase_if(both.packages,
                  [&](const LockedPackage& package) { return planned.contains(package.name); });
    const UvLock file = read_uv_lock(lock, environment);
    append(both.packages, storable_packages(file, planned, environment.prefix));
    return add_packages(workshop, both, [&](std::vector<const LockedPackage*>& missing) {
      Strings names;
      for (const LockedPackage* package : missing) {
        if (planned.contains(package->name)) names.push_back(package->name);
      }
      if (!names.empty()) sync.install_only(names, planned);
      std::erase_if(missing, [&](const LockedPackage* package) { return planned.contains(package->name); });
    });
  }

  Strings install_project(Workshop& workshop, const Lock& lock,
                          const Environment& environment) const override {
    const Fd turn =
        lock.project.root.is_absolute() ? workshop.cache.lock("local-builds", LockMode::kExclusive) : Fd();
    UvSync sync(workshop, lock, environment);
    sync.install_rest(read_uv_lock(lock, environment));
    return lock.packages.empty() ? Strings() : sync.conflicts();
  }

  void describe_activation(const Config& config, Environment& environment) const override {
    venv_backend().describe_activation(config, environment);
    // So that `uv run` in a job uses this environment as it is.
    overlay(environment.variables, {{"UV_PROJECT_ENVIRONMENT", environment.prefix}, {"UV_NO_SYNC", "1"}});
  }

  [[nodiscard]] LockFile lock_file(const Recipe& /*recipe*/, const Config& config,
                                   const Lock& lock) const override {
    return {".txt", describe_locked_project(config, lock)};
  }
};

}  // namespace

const EnvBackend& uv_project_backend() {
  static const UvProjectBackend backend;
  return backend;
}

}  // namespace sweepd
