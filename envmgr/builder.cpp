#include "envmgr/builder.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "base/clock.hpp"
#include "base/error.hpp"
#include "base/fd.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "envmgr/backend.hpp"
#include "envmgr/base_environment.hpp"
#include "envmgr/build_commands.hpp"
#include "envmgr/cache/cache.hpp"
#include "envmgr/cache/handover.hpp"
#include "envmgr/cache/inspection.hpp"
#include "envmgr/cache/manifest.hpp"
#include "envmgr/git/git.hpp"
#include "envmgr/own_code/own_code.hpp"
#include "envmgr/own_code/python_guard.hpp"
#include "envmgr/resolver.hpp"
#include "envmgr/venv/bytecode.hpp"
#include "envmgr/venv/in_place.hpp"
#include "envmgr/venv/package_store.hpp"
#include "envmgr/venv/pins.hpp"
#include "envmgr/venv/requirement.hpp"
#include "envmgr/workshop.hpp"
#include "sweeps/spec/lasting_files.hpp"

namespace sweepd {
namespace {

/// A build that took longer has probably written enough for the write-back to disturb a measurement.
constexpr Seconds kLongBuild{1};

Environment layout_of(Workshop& workshop, const Lock& lock) {
  const Path folder = workshop.cache.folder(lock.key);
  Environment environment{.key = lock.key,
                          .prefix = lock.has_prefix() ? workshop.cache.prefix(lock.key) : Path(),
                          .commits = lock.commits};
  for (const Checkout& checkout : workshop.request.recipe.checkouts)
    environment.checkouts[checkout.name] = folder / place_of_checkout(checkout.name);
  const EnvBackend& backend = backend_for(workshop.request.config, lock.project);
  backend.describe_activation(workshop.request.config, environment);
  redirect_to_checkout(workshop, environment);
  backend.describe_entry(workshop, lock, environment);
  return environment;
}

/// Code that jobs import from outside the prefix: checkouts, and editable projects.
void compile_projects(const Environment& environment, const Lock& lock) {
  if (environment.prefix.empty()) return;
  for (const auto& [name, folder] : environment.checkouts)
    compile_missing_bytecode(environment.prefix, folder);
  for (const LockedPackage& package : lock.packages) {
    const auto folder =
        package.is_editable ? path_of_url(parse_requirement(package.requirement).location) : std::nullopt;
    if (folder) compile_missing_bytecode(environment.prefix, *folder);
  }
}

/// The packages, then the project, then the sweep's own commands.
void install_into(Workshop& workshop, const Lock& lock, const Environment& environment, CacheItem& item) {
  const EnvBackend& backend = backend_for(workshop.request.config, lock.project);
  const auto packages = [&] {
    return lock.has_prefix() ? installed_packages(environment.prefix) : StringMap();
  };
  StringMap locked = packages();
  Assembled assembled = backend.install_packages(workshop, lock, environment);
  item.uses.merge(assembled.uses);
  item.warnings = std::move(assembled.warnings);
  if (!lock.project.has_lock_file()) locked = packages();
  append(item.warnings, backend.install_project(workshop, lock, environment));
  run_build_commands(workshop, environment);
  if (!lock.has_prefix()) {
    item.facts = backend.take_stock(workshop, environment);
    return;
  }
  item.additions = additions_since(environment.prefix, locked);
  item.facts.packages = packages();
  if (lock.project.tool != ProjectTool::kNone || has_build_commands(workshop.request.recipe))
    compile_missing_bytecode(environment.prefix, environment.prefix / "lib");
  if (lock.python.empty()) item.facts.python_version = value_or(item.facts.packages, "python");
  if (lock.python.empty() && !item.facts.python_version.empty())
    item.facts.python = environment.prefix / "bin/python";
}

CacheItem build(Workshop& workshop, const Lock& lock, const Holder& user) {
  const Cache& cache = workshop.cache;
  const EnvRequest& request = workshop.request;
  const std::int64_t started_ns = file_clock_ns();
  CacheItem item{.key = lock.key,
                 .description = request.recipe.sweep_dir.filename() / request.config.name,
                 .origin = lock.key,
                 .last_user = user.name};
  item.aside = user.aside;
  cache.remove(lock.key);
  make_directories(cache.folder(lock.key));
  workshop.cache_grew = true;
  if (!lock.base_key.empty()) {
    const CacheItem base = ensure_base(workshop, lock);
    link_tree(cache.folder(base.key), cache.folder(lock.key), cache.manifest(base.key).value(), base.origin,
              lock.key);
    item.uses[base.key] = base.bytes;
    item.facts = base.facts;
  }
  const Environment environment = layout_of(workshop, lock);
  for (const Checkout& checkout : request.recipe.checkouts) {
    check_out(workshop, checkout, lock.commits.at(checkout.name), environment.checkouts.at(checkout.name));
    take_same_files(workshop, checkout, lock.commits.at(checkout.name),
                    environment.checkouts.at(checkout.name));
  }
  relink_to_checkout(workshop, environment);
  install_into(workshop, lock, environment, item);
  item.in_place = files_built_in_place(environment, request.recipe, cache.folder(lock.key), started_ns);
  for (auto& [file, stamp] : item.in_place) stamp = request.is_alone ? stamp : "perhaps another config's";
  if (has_build_commands(request.recipe) || lock.project.tool != ProjectTool::kNone)
    item.built_caches = caches_changed_since(cache_home_in(request.variables), started_ns);
  compile_projects(environment, lock);
  if (request.recipe.callers_tree) guard_prefix(environment.prefix);
  const Survey survey = survey_tree(cache.folder(lock.key));
  item.bytes = survey.own_bytes;
  cache.seal(item, survey.manifest);
  return item;
}

/// Whoever has the environment open could change it under a task.
void wait_for_visitors(Workshop& workshop, const std::string& key) {
  if (workshop.request.is_visit || workshop.cache.try_lock(key, LockMode::kExclusive)) return;
  workshop.say("waiting for a 'sweepctl env shell' in this environment to end");
  std::ignore = workshop.cache.lock(key, LockMode::kExclusive);
}

Holder holder_of(const EnvRequest& request) {
  return {request.run_token + " " + request.config.name,
          request.scratch.empty() ? Path() : request.scratch / "aside" / request.config.name};
}

std::optional<CacheItem> find_or_build(Workshop& workshop, const Lock& lock, bool may_build) {
  const Cache& cache = workshop.cache;
  wait_for_visitors(workshop, lock.key);
  const Holder user = holder_of(workshop.request);
  const Fd turn = cache.lock(lock.key + ".build", LockMode::kExclusive);
  const auto [found, finding] = inspect_item(cache, lock.key, std::nullopt,
                                             workshop.request.is_visit ? std::nullopt : std::optional(user));
  if (!finding.empty()) {
    workshop.warn(formatted("something had {} in the cached environment; it is {}", finding,
                            found ? "restored" : "rebuilt"));
  }
  const bool is_overwritten = found && !are_still_in_place(found->in_place);
  if (is_overwritten && may_build)
    workshop.say("what it built in place has been replaced since; building again");
  if (found && !is_overwritten) return found;
  if (!may_build) return std::nullopt;
  if (found) rescue_files(cache, *found);
  const Stopwatch clock;
  try {
    CacheItem item = build(workshop, lock, user);
    if (clock.elapsed() > kLongBuild) syncfs(open_file(cache.folder(lock.key), O_RDONLY).get());
    return item;
  } catch (...) {
    cache.remove(lock.key);
    throw;
  }
}

void prepare(Workshop& workshop, EnvReply& reply) {
  reply.lock = workshop.request.lock ? *workshop.request.lock : resolve(workshop);
  auto item = find_or_build(workshop, *reply.lock, false);
  if (!item && workshop.request.build) {
    reply.lock = bring_up_to_date(workshop, *reply.lock);
    item = find_or_build(workshop, *reply.lock, true);
  }
  if (!item) return;
  if (const Holder user = holder_of(workshop.request);
      !user.aside.empty() && !workshop.request.recipe.checkouts.empty())
    bring_back(workshop.cache, item->key, user);
  workshop.cache.touch(item->key);
  workshop.say("the environment is ready in " + workshop.cache.folder(item->key).string());
  reply.ready = layout_of(workshop, *reply.lock);
  for (const std::string& warning : item->warnings) workshop.warn(warning);
  for (const auto& [file, stamp] : item->in_place) reply.ready->built_in_place.push_back(file);
  reply.lock->additions = item->additions;
  reply.ready->facts = item->facts;
  reply.ready->built_caches = item->built_caches;
  reply.ready->parts = item->uses;
  reply.ready->parts[item->key] = item->bytes;
}

}  // namespace

EnvReply prepare_environment(const EnvRequest& request) {
  const Stopwatch clock;
  EnvReply reply;
  std::optional<Workshop> workshop;
  try {
    prepare(workshop.emplace(request), reply);
  } catch (const std::exception& error) {
    reply.error = one_line(workshop ? workshop->masked(error.what()) : error.what(), 600);
    reply.no_space = fault_of(error) == Fault::kNoSpace;
    try_write_all(STDERR_FILENO, "sweepd: " + reply.error + "\n");
  }
  if (workshop) {
    reply.warnings = workshop->warnings;
    reply.cache_grew = workshop->cache_grew;
  }
  workshop.reset();
  // New links stamp the files that they share, which must not look like the next task's doing.
  if (reply.cache_grew) wait_for_file_clock_tick();
  reply.took = clock.elapsed();
  return reply;
}

}  // namespace sweepd
