#include "envmgr/base_environment.hpp"

#include "base/fd.hpp"
#include "base/files.hpp"
#include "base/format.hpp"
#include "base/names.hpp"
#include "base/text.hpp"
#include "envmgr/backend.hpp"
#include "envmgr/cache/inspection.hpp"
#include "envmgr/venv/bytecode.hpp"

namespace sweepd {
namespace {

CacheItem create_base(Workshop& workshop, const Lock& lock) {
  const Cache& cache = workshop.cache;
  const Path folder = cache.folder(lock.base_key);
  const Path prefix = cache.prefix(lock.base_key);
  CacheItem base{.kind = ItemKind::kBase, .key = lock.base_key, .origin = lock.base_key};
  cache.remove(base.key);
  make_directories(folder);
  workshop.cache_grew = true;
  const Config& config = workshop.request.config;
  base.facts = backend_for(config).create_base(workshop, lock, prefix);
  compile_missing_bytecode(prefix, prefix / "lib");
  Survey survey = survey_tree(folder);
  // conda links a file to its own cache only if it had no path to write into it.
  mark_files_naming(base.key, folder, survey.manifest,
                    [&](const std::string& path) { return status_of(folder / path).value().st_nlink == 1; });
  base.description = formatted("{} {}", name_of(config.backend), base.facts.python_version);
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
