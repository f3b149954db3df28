#include "envmgr/resolver.hpp"

#include "base/json.hpp"
#include "base/text.hpp"
#include "envmgr/backend.hpp"
#include "envmgr/cache/fingerprint.hpp"
#include "envmgr/git/git.hpp"
#include "envmgr/venv/build_inputs.hpp"
#include "envmgr/venv/package_store.hpp"
#include "envmgr/venv/pip_input.hpp"

namespace sweepd {
namespace {

/// Commands can read anything, so an environment that runs some is keyed by all that they are given.
Json command_ingredients(const Workshop& workshop) {
  const EnvRequest& request = workshop.request;
  const Recipe& recipe = request.recipe;
  Strings builds;
  for (const Checkout& checkout : recipe.checkouts) builds.push_back(checkout.build);
  if (!has_build_commands(recipe) && !request.config.project) return nullptr;
  StringMap inputs;
  for (const std::string& input : recipe.env.inputs)
    inputs[input] = fingerprint(workshop.cache, recipe.sweep_dir / input);
  return {recipe.env.install,     builds,         inputs,           recipe.env.activate,
          build_inputs(workshop), recipe.workdir, recipe.sweep_dir, request.config.name};
}

std::string environment_key(Workshop& workshop, const Lock& lock) {
  const EnvRequest& request = workshop.request;
  Strings parts;
  for (const LockedPackage& package : lock.packages) parts.push_back(package_key(workshop, lock, package));
  for (const Checkout& checkout : request.recipe.checkouts)
    parts.push_back(formatted("{} {} {}", checkout.name, checkout.repo, checkout.submodules));
  for (const Checkout& checkout : request.recipe.checkouts) {
    append(parts, checkout.skip_submodules);
    for (const SameFiles& same : checkout.same) {
      if (same.commit != value_or(lock.commits, "")) parts.push_back(same.path + " " + same.object);
    }
  }
  if (request.config.project)
    parts.push_back(dump_json({*request.config.project, lock.project,
                               lock.project.has_lock_file() ? PipInput(workshop).question() : Json()}));
  if (!lock.image_digest.empty()) parts.push_back(lock.image_digest);
  if (!lock.image_digest.empty() && has_build_commands(request.recipe))
    parts.push_back(dump_json(request.recipe.env.mounts));
  // Jobs may write into a checkout, so no two configs share one.
  if (!request.recipe.checkouts.empty()) parts.push_back(request.config.name);
  return workshop.cache.key_for({"environment", request.config.backend, lock.base_key, parts, lock.commits,
                                 lock.histories, command_ingredients(workshop)});
}

}  // namespace

Lock bring_up_to_date(Workshop& workshop, Lock lock) {
  if (!fingerprints_hold(workshop.cache, lock.local_files)) {
    if (workshop.request.is_replica)
      fail(Fault::kInput, "a package file on this host has changed or gone since it was resolved");
    workshop.warn("a local package has changed since the run resolved it; resolving again");
    return resolve(workshop);
  }
  lock.key = environment_key(workshop, lock);
  return lock;
}

Lock resolve(Workshop& workshop) {
  const StringMap commits = resolve_commits(workshop);
  const StringMap histories = resolve_histories(workshop, commits);
  const ProjectFiles project = find_project(workshop, value_or(commits, ""));
  Lock lock = backend_for(workshop.request.config, project.locked).resolve(workshop, project);
  if (!lock.installer_notice.empty()) workshop.warn(lock.installer_notice);
  lock.commits = commits;
  lock.histories = histories;
  lock.project = project.locked;
  overlay(lock.local_files, project.local_files);
  lock.key = environment_key(workshop, lock);
  return lock;
}

}  // namespace sweepd
