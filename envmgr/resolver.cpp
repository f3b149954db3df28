#include "envmgr/resolver.hpp"

#include "base/json.hpp"
#include "base/text.hpp"
#include "envmgr/base_environment.hpp"
#include "envmgr/build_inputs.hpp"
#include "envmgr/conda.hpp"
#include "envmgr/fingerprint.hpp"
#include "envmgr/git.hpp"
#include "envmgr/installers.hpp"
#include "envmgr/package_store.hpp"
#include "envmgr/tools.hpp"

namespace sweepd {
namespace {

/// The earlier answer to `question` if it still holds, or else what `ask` gives.
Lock remembered(Workshop& workshop, const Json& question, bool is_all_pinned,
                const std::function<Lock()>& ask) {
  const Cache& cache = workshop.cache;
  const Refresh refresh = workshop.request.recipe.env.refresh;
  const std::string key = cache.key_for(question);
  const Fd turn = cache.lock(key, LockMode::kExclusive);
  if (const auto memo = cache.recall(key)) {
    auto answer = memo->at("answer").get<Lock>();
    const bool is_fresh = memo->at("run") == workshop.request.run_token || refresh == Refresh::kNever ||
                          (refresh == Refresh::kAuto && is_all_pinned);
    // A source package is asked for its version and dependencies by starting its build.
    const bool is_alike = member(*memo, "built_with") == cache.key_for(build_inputs(workshop)) ||
                          std::all_of(answer.packages.begin(), answer.packages.end(),
                                      [](const LockedPackage& p) { return p.is_wheel; });
    if (is_fresh && is_alike && fingerprints_hold(cache, answer.local_files)) return answer;
  }
  Lock answer = ask();
  cache.memorise(key, {{"run", workshop.request.run_token},
                       {"answer", answer},
                       {"built_with", cache.key_for(build_inputs(workshop))}});
  return answer;
}

Lock resolve_venv(Workshop& workshop) {
  const EnvRequest& request = workshop.request;
  const Interpreter python =
      find_interpreter(workshop.cache, request.recipe, tool_variables(request), request.tool_path);
  return {.base_key = workshop.cache.key_for(
              {"venv", python.path, python.version, python.build, python.has_ensurepip}),
          .python = python.path};
}

Lock resolve_conda(Workshop& workshop) {
  const EnvRequest& request = workshop.request;
  const Strings specs = conda_specs(request.recipe, request.config);
  const Strings channels = conda_channels(request.recipe, request.config);
  const bool has_relative_channel =
      std::any_of(channels.begin(), channels.end(), [](const std::string& c) { return c.starts_with('.'); });
  Variables settings = tool_variables(request);
  std::erase_if(settings, [](const auto& entry) {
    return !contains_any(entry.first, {"CONDA_OVERRIDE_", "_CHANNEL", "CONDARC", "MAMBARC"});
  });
  const Json question{"conda", specs, channels, settings,
                      has_relative_channel ? request.recipe.sweep_dir : Path()};
  return remembered(workshop, question, std::all_of(specs.begin(), specs.end(), is_pinned_conda_spec), [&] {
    Lock lock{.conda = solve_conda(workshop)};
    std::set<std::string> files;
    for (const CondaPackage& package : lock.conda) {
      files.insert(package.url + "#" + package.md5);
      if (const auto path = path_of_url(package.url))
        lock.local_files[*path] = fingerprint(workshop.cache, *path);
    }
    lock.base_key = workshop.cache.key_for({"conda", files, lock.local_files});
    return lock;
  });
}

Lock resolve_with(Installer installer, PipInput& input, Lock lock) {
  lock.installer = installer;
  input.workshop.say(formatted("resolving with {}", name_of(installer)));
  installer_for(installer).resolve(input, input.workshop.cache.prefix(lock.base_key), lock);
  std::sort(lock.packages.begin(), lock.packages.end(),
            [](const auto& a, const auto& b) { return a.name < b.name; });
  return lock;
}

Lock resolve_with_uv_or_pip(PipInput& input, const Lock& base) {
  const bool may_fall_back = input.workshop.request.recipe.env.installer == Installer::kAuto;
  std::string obstacle;
  try {
    const Strings untranslated = input.settings.untranslated();
    if (!untranslated.empty())
      fail(Fault::kFailure, "uv has no counterpart of pip's {}", join(untranslated, ", "));
    return resolve_with(Installer::kUv, input, base);
  } catch (const Error& error) {
    if (!may_fall_back || error.fault() == Fault::kNoSpace) throw;
    obstacle = error.what();
  }
  Lock lock = resolve_with(Installer::kPip, input, base);
  lock.installer_notice = formatted("pip is used in place of uv ({})", one_line(obstacle, 200));
  return lock;
}

Lock resolve_packages(Workshop& workshop, const Lock& base) {
  PipInput input(workshop);
  if (input.is_empty()) return base;
  const Installer choice = workshop.request.recipe.env.installer;
  const bool tries_uv = choice == Installer::kUv || (choice == Installer::kAuto && workshop.find_tool("uv"));
  return remembered(
      workshop, {"pip", base.base_key, choice, tries_uv, input.question()}, input.is_all_pinned(), [&] {
        ensure_base(workshop, base);
        return tries_uv ? resolve_with_uv_or_pip(input, base) : resolve_with(Installer::kPip, input, base);
      });
}

/// Commands can read anything, so an environment that runs some is keyed by all that they are given.
Json command_ingredients(const Workshop& workshop) {
  const EnvRequest& request = workshop.request;
  const Recipe& recipe = request.recipe;
  Strings builds;
  for (const Checkout& checkout : recipe.checkouts) builds.push_back(checkout.build);
  if (recipe.env.install.empty() && join(builds, "").empty()) return nullptr;
  StringMap inputs;
  for (const std::string& input : recipe.env.inputs)
    inputs[input] = fingerprint(workshop.cache, recipe.sweep_dir / input);
  return {recipe.env.install,     builds,         inputs,           recipe.env.activate,
          build_inputs(workshop), recipe.workdir, recipe.sweep_dir, request.config.name};
}

std::string environment_key(const Workshop& workshop, const Lock& lock) {
  const EnvRequest& request = workshop.request;
  Strings parts;
  for (const LockedPackage& package : lock.packages) parts.push_back(package_key(workshop, lock, package));
  for (const Checkout& checkout : request.recipe.checkouts)
    parts.push_back(formatted("{} {} {}", checkout.name, checkout.repo, checkout.submodules));
  // Jobs may write into a checkout, so no two configs share one.
  if (!request.recipe.checkouts.empty()) parts.push_back(request.config.name);
  return workshop.cache.key_for({"environment", request.config.backend, lock.base_key, parts, lock.commits,
                                 lock.histories, command_ingredients(workshop)});
}

}  // namespace

Lock bring_up_to_date(Workshop& workshop, Lock lock) {
  if (!fingerprints_hold(workshop.cache, lock.local_files)) {
    workshop.warn("a local package has changed since the run resolved it; resolving again");
    return resolve(workshop);
  }
  lock.key = environment_key(workshop, lock);
  return lock;
}

Lock resolve(Workshop& workshop) {
  const Backend backend = workshop.request.config.backend;
  Lock lock;
  if (backend != Backend::kNone)
    lock = resolve_packages(workshop,
                            backend == Backend::kConda ? resolve_conda(workshop) : resolve_venv(workshop));
  if (!lock.installer_notice.empty()) workshop.warn(lock.installer_notice);
  lock.commits = resolve_commits(workshop);
  lock.histories = resolve_histories(workshop, lock.commits);
  lock.key = environment_key(workshop, lock);
  return lock;
}

}  // namespace sweepd
