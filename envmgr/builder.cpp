#include "envmgr/builder.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "base/clock.hpp"
#include "base/error.hpp"
#include "base/fd.hpp"
#include "base/files.hpp"
#include "base/shell.hpp"
#include "base/subprocess.hpp"
#include "base/text.hpp"
#include "envmgr/backend.hpp"
#include "envmgr/base_environment.hpp"
#include "envmgr/cache/cache.hpp"
#include "envmgr/cache/inspection.hpp"
#include "envmgr/cache/manifest.hpp"
#include "envmgr/git/git.hpp"
#include "envmgr/installer_output.hpp"
#include "envmgr/resolver.hpp"
#include "envmgr/venv/build_inputs.hpp"
#include "envmgr/venv/bytecode.hpp"
#include "envmgr/venv/in_place.hpp"
#include "envmgr/venv/package_store.hpp"
#include "envmgr/venv/pins.hpp"
#include "envmgr/venv/requirement.hpp"
#include "envmgr/workshop.hpp"

namespace sweepd {
namespace {

/// A build that took longer has probably written enough for the write-back to disturb a measurement.
constexpr Seconds kLongBuild{1};

Environment layout_of(const Workshop& workshop, const Lock& lock) {
  const Path folder = workshop.cache.folder(lock.key);
  Environment environment{.key = lock.key,
                          .prefix = lock.base_key.empty() ? Path() : workshop.cache.prefix(lock.key),
                          .commits = lock.commits};
  for (const Checkout& checkout : workshop.request.recipe.checkouts) {
    environment.checkouts[checkout.name] =
        checkout.name.empty() ? folder / "source" : folder / "companions" / checkout.name;
  }
  backend_for(workshop.request.config).describe_activation(workshop.request.config, environment);
  return environment;
}

/// Gives a tree copies of its shared files for as long as commands run in it, since they may edit any
/// file in place. Those that they leave alone are shared again afterwards.
class PrivateCopies {
 public:
  PrivateCopies(const Path& root, Path shelf) : shelf_(std::move(shelf)) {
    walk_tree(root, [&](const std::string& path, const struct stat& status) {
      if (S_ISREG(status.st_mode) && status.st_nlink > 1) copies_.push_back({root / path, stamp_of(status)});
      return true;
    });
    make_directories(shelf_);
    for (Copy& copy : copies_) {
      std::filesystem::rename(copy.path, shelved(copy));
      copy_stamped(shelved(copy), copy.path, copy.stamp);
    }
    wait_for_file_clock_tick();
    made_ns_ = file_clock_ns();
  }

  void share_again() const {
    for (const Copy& copy : copies_) {
      struct stat status {};
      if (lstat(copy.path.c_str(), &status) == 0 && changed_ns(status) < made_ns_ &&
          modified_ns(status) == copy.stamp.modified_ns) {
        std::filesystem::rename(shelved(copy), copy.path);
      }
    }
    remove_tree(shelf_);
  }

 private:
  struct Copy {
    Path path;
    FileStamp stamp;
  };
  [[nodiscard]] Path shelved(const Copy& copy) const {
    return shelf_ / std::to_string(&copy - copies_.data());
  }

  Path shelf_;
  std::vector<Copy> copies_;
  std::int64_t made_ns_ = 0;
};

struct BuildCommand {
  std::string name;
  std::string script;
  Path directory;
};

std::vector<BuildCommand> commands_of(const Recipe& recipe, const Environment& environment) {
  std::vector<BuildCommand> commands;
  for (const Checkout& checkout : recipe.checkouts) {
    commands.push_back({checkout.name.empty() ? "source.build" : "companions." + checkout.name + ".build",
                        checkout.build, environment.checkouts.at(checkout.name)});
  }
  commands.push_back({"env.install", recipe.env.install, working_directory(environment, recipe)});
  std::erase_if(commands, [](const BuildCommand& command) { return command.script.empty(); });
  return commands;
}

void run_build_command(Workshop& workshop, const Environment& environment, const BuildCommand& build) {
  const EnvRequest& request = workshop.request;
  Variables variables = workshop.installer_variables();
  // Or pip and uv would install a wheel that they had built for another config.
  variables["PIP_CACHE_DIR"] = pip_cache_without_builds(workshop);
  variables["UV_CACHE_DIR"] = workshop.scratch() / "uv-cache";
  activate(environment, variables);
  const std::string prelude = workshop.reveal_passwords(activation_script(environment, request.recipe));
  workshop.say("running " + build.name);
  const CommandResult result =
      run_command({.argv = bash_command(prelude, workshop.reveal_passwords(build.script)),
                   .variables = variables,
                   .directory = build.directory,
                   .echo = true});
  if (result.ok()) return;
  const std::string last = last_line(result.messages);
  fail(classify_trouble(result.messages) == Trouble::kNoSpace ? Fault::kNoSpace : Fault::kFailure,
       "{}: exit {}{}", build.name, result.status, last.empty() ? "" : ": " + last);
}

void run_build_commands(Workshop& workshop, const Environment& environment, CacheItem& item) {
  const std::vector<BuildCommand> commands = commands_of(workshop.request.recipe, environment);
  if (commands.empty()) return;
  const bool has_prefix = !environment.prefix.empty();
  const StringMap before = has_prefix ? installed_packages(environment.prefix) : StringMap();
  const PrivateCopies copies(environment.prefix, workshop.scratch() / "shared");
  for (const BuildCommand& command : commands) run_build_command(workshop, environment, command);
  if (!has_prefix) return;
  require_pins_hold(workshop, environment.prefix, before);
  item.additions = additions_since(environment.prefix, before);
  copies.share_again();
  compile_missing_bytecode(environment.prefix, environment.prefix / "lib");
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

CacheItem build(Workshop& workshop, const Lock& lock, const std::string& user) {
  const Cache& cache = workshop.cache;
  const EnvRequest& request = workshop.request;
  const std::int64_t started_ns = file_clock_ns();
  CacheItem item{.key = lock.key,
                 .description = request.recipe.sweep_dir.filename() / request.config.name,
                 .origin = lock.key,
                 .last_user = user};
  cache.remove(lock.key);
  make_directories(cache.folder(lock.key));
  workshop.cache_grew = true;
  if (!lock.base_key.empty()) {
    const CacheItem base = ensure_base(workshop, lock);
    link_tree(cache.folder(base.key), cache.folder(lock.key), cache.manifest(base.key).value(), base.origin,
              lock.key);
    Assembled assembled = add_packages(workshop, lock);
    item.uses = std::move(assembled.uses);
    item.warnings = std::move(assembled.warnings);
    item.uses[base.key] = base.bytes;
    item.facts = base.facts;
  }
  const Environment environment = layout_of(workshop, lock);
  for (const Checkout& checkout : request.recipe.checkouts) {
    check_out(workshop, checkout, lock.commits.at(checkout.name), environment.checkouts.at(checkout.name));
  }
  run_build_commands(workshop, environment, item);
  item.in_place = files_built_in_place(environment, request.recipe, cache.folder(lock.key), started_ns);
  for (auto& [file, stamp] : item.in_place) stamp = request.is_alone ? stamp : "perhaps another config's";
  compile_projects(environment, lock);
  if (!lock.base_key.empty()) item.facts.packages = installed_packages(environment.prefix);
  if (!lock.conda.empty() && !item.facts.python_version.empty())
    item.facts.python = environment.prefix / "bin/python";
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

std::optional<CacheItem> find_or_build(Workshop& workshop, const Lock& lock, bool may_build) {
  const Cache& cache = workshop.cache;
  wait_for_visitors(workshop, lock.key);
  const std::string user = workshop.request.run_token + " " + workshop.request.config.name;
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
  workshop.cache.touch(item->key);
  workshop.say("the environment is ready in " + workshop.cache.folder(item->key).string());
  reply.ready = layout_of(workshop, *reply.lock);
  for (const std::string& warning : item->warnings) workshop.warn(warning);
  for (const auto& [file, stamp] : item->in_place) reply.ready->built_in_place.push_back(file);
  reply.lock->additions = item->additions;
  reply.ready->facts = item->facts;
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
    reply.error = one_line(workshop ? workshop->conceal(error.what()) : error.what(), 600);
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
