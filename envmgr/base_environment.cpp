#include "envmgr/base_environment.hpp"

#include "base/text.hpp"
#include "envmgr/bytecode.hpp"
#include "envmgr/conda.hpp"
#include "envmgr/inspection.hpp"
#include "envmgr/tools.hpp"

namespace sweepd {
namespace {

/// Returns the interpreter's version.
std::string create_venv(Workshop& workshop, const Lock& lock, const Path& prefix) {
  const Interpreter python =
      find_interpreter(workshop.cache, {.sweep_dir = "/", .env = {.python = lock.python}}, {}, "");
  Command command{.argv = {python.path, "-I", "-m", "venv", prefix},
                  .variables = workshop.installer_variables(),
                  .echo = true};
  if (!python.has_ensurepip) {
    command.argv.emplace_back("--without-pip");
    workshop.warn(
        formatted("{} has no ensurepip, so environments get no pip of their own; install python3-venv",
                  python.path.string()));
  }
  workshop.insist({"venv", [&](bool /*distrust_cache*/) { return run_command(command); }, false});
  return python.version;
}

CacheItem create_base(Workshop& workshop, const Lock& lock) {
  const Cache& cache = workshop.cache;
  const Path folder = cache.folder(lock.base_key);
  const Path prefix = cache.prefix(lock.base_key);
  CacheItem base{.kind = ItemKind::kBase, .key = lock.base_key, .origin = lock.base_key};
  cache.remove(base.key);
  make_directories(folder);
  workshop.cache_grew = true;
  if (lock.python.empty()) {
    workshop.say("creating a conda environment of " + count_of(lock.conda.size(), "package"));
    create_conda_environment(workshop, lock.conda, prefix);
    base.facts.python_version = value_or(installed_conda_packages(prefix), "python");
  } else {
    workshop.say("creating a venv for " + lock.python.string());
    base.facts = {lock.python, create_venv(workshop, lock, prefix)};
  }
  compile_missing_bytecode(prefix, prefix / "lib");
  Survey survey = survey_tree(folder);
  // conda links a file to its own cache only if it had no path to write into it.
  mark_files_naming(base.key, folder, survey.manifest,
                    [&](const std::string& path) { return status_of(folder / path).value().st_nlink == 1; });
  base.description = formatted("{} {}", lock.python.empty() ? "conda" : "venv", base.facts.python_version);
  base.bytes = survey.own_bytes + survey.shared_bytes;
  cache.seal(base, survey.manifest);
  return base;
}

}  // namespace

CacheItem ensure_base(Workshop& workshop, const Lock& lock) {
  const Fd turn = workshop.cache.lock(lock.base_key, LockMode::kExclusive);
  const auto base = inspect_item(workshop.cache, lock.base_key).item;
  if (!base) return create_base(workshop, lock);
  workshop.cache.touch(lock.base_key);
  return *base;
}

void mark_files_naming(const std::string& key, const Path& root, Manifest& manifest,
                       const std::function<bool(const std::string&)>& may_name_it) {
  for (auto& [path, stamp] : manifest) {
    if (!S_ISREG(stamp.mode) || path.ends_with(".pyc") || !may_name_it(path)) continue;
    stamp.names_its_place = contains(read_file(root / path, 16 * kGiB), key) ? 1 : 0;
  }
  // All bytecode holds its source's path, which Python corrects on import. Only its constants matter.
  for (auto& [path, stamp] : manifest) {
    if (const auto source = manifest.find(source_of_bytecode(path)); source != manifest.end())
      stamp.names_its_place = source->second.names_its_place;
  }
}

}  // namespace sweepd
