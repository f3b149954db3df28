#include "envmgr/venv/package_store.hpp"

#include <unistd.h>

#include "base/json.hpp"
#include "base/text.hpp"
#include "envmgr/base_environment.hpp"
#include "envmgr/cache/inspection.hpp"
#include "envmgr/venv/build_inputs.hpp"
#include "envmgr/venv/bytecode.hpp"
#include "envmgr/venv/distributions.hpp"
#include "envmgr/venv/installers.hpp"

namespace sweepd {
namespace {

using PackagesByKey = std::map<std::string, const LockedPackage*>;

/// `files` with the bytecode of their sources, and the folders that hold them all.
Manifest manifest_of_files(const Path& root, const StringMap& files) {
  std::set<std::string> paths;
  std::set<std::string> caches;
  for (const auto& [path, hash] : files) {
    paths.insert(path);
    if (path.ends_with(".py")) caches.insert(path.substr(0, path.rfind('/')) + "/__pycache__/");
  }
  for (const std::string& cache : caches) {
    for (const std::string& name : list_folder(root / cache)) {
      if (files.contains(source_of_bytecode(cache + name))) paths.insert(cache + name);
    }
  }
  Manifest manifest;
  for (std::string path : paths) {
    struct stat status {};
    while (!path.empty() && !manifest.contains(path) && lstat((root / path).c_str(), &status) == 0) {
      manifest[path] = stamp_of(status);
      path = Path(path).parent_path();
    }
  }
  return manifest;
}

class Assembly {
 public:
  Assembly(Workshop& workshop, const Lock& lock, const OwnInstaller& own_installer)
      : workshop_(workshop),
        own_installer_(own_installer),
        cache_(workshop.cache),
        lock_(lock),
        folder_(cache_.folder(lock.key)),
        prefix_(cache_.prefix(lock.key)) {}

  Assembled run() {
    PackagesByKey wanted;
    for (const LockedPackage& package : lock_.packages)
      wanted[package_key(workshop_, lock_, package)] = &package;
    const Distributions in_base = installed_distributions(prefix_);
    PackagesByKey missing;
    std::vector<Fd> claims;
    // In the order of the keys, so that two builders cannot wait for each other. The one that gets
    // a missing package first installs it, and the other then finds it.
    for (const auto& [key, package] : wanted) {
      Fd claim = cache_.lock(key, LockMode::kExclusive);
      const auto older = in_base.find(package->name);
      const auto item = inspect_item(cache_, key).item;
      if (item && (older == in_base.end() || uninstall(older->second))) {
        link(*item);
      } else {
        missing[key] = package;
        if (!item) claims.push_back(std::move(claim));
      }
    }
    // Wheels first, or what a source package is built against would depend on what the cache held.
    PackagesByKey sources = missing;
    std::erase_if(sources, [](const auto& entry) { return entry.second->is_wheel; });
    std::erase_if(missing, [](const auto& entry) { return !entry.second->is_wheel; });
    for (const PackagesByKey* packages : {&missing, &sources}) {
      if (!packages->empty()) install(*packages);
    }
    Strings warnings = settle_disputes(wanted);
    return {std::move(uses_), std::move(warnings)};
  }

 private:
  /// False for a distribution that does not list its files; the installer must deal with that one.
  [[nodiscard]] bool uninstall(const Distribution& distribution) const {
    const Manifest files = manifest_of_files(folder_, recorded_files(distribution, folder_));
    for (auto entry = files.rbegin(); entry != files.rend(); ++entry) {
      const Path path = folder_ / entry->first;
      if (path.filename() != "site-packages") std::remove(path.c_str());  // Folders go only if empty.
    }
    return !files.empty();
  }

  void link(const CacheItem& item) {
    link_tree(cache_.folder(item.key), folder_, cache_.manifest(item.key).value(), item.origin, lock_.key);
    cache_.touch(item.key);
    uses_[item.key] = item.bytes;
  }

  void run_installer(const PackagesByKey& missing) {
    std::vector<const LockedPackage*> packages;
    Strings names;
    for (const auto& [key, package] : missing) names.push_back(packages.emplace_back(package)->name);
    workshop_.say(formatted("installing {} with {}; {} from the cache", join_some(names, 10),
                            name_of(lock_.installer), uses_.size()));
    if (own_installer_) own_installer_(packages);
    if (packages.empty()) return;
    PipInput input(workshop_);
    Strings lines;
    for (const LockedPackage* package : packages) lines.push_back(workshop_.reveal(package->requirement));
    installer_for(lock_.installer).install(input, prefix_, lines);
  }

  void install(const PackagesByKey& missing, bool may_share = true) {
    run_installer(missing);
    const Distributions installed = installed_distributions(prefix_);
    std::map<std::string, StringMap> files;
    Strings sources;
    for (const auto& [key, package] : missing) {
      if (!installed.contains(package->name)) continue;  // An old-style editable install leaves only a link.
      files[key] = recorded_files(installed.at(package->name), folder_);
      for (const auto& [path, hash] : files[key]) {
        if (path.ends_with(".py") && contains(path, "/site-packages/")) sources.push_back(folder_ / path);
      }
    }
    compile_sources(prefix_, sources);
    const std::set<std::string> disputed = disputed_files(files);
    for (const auto& [key, own] : files) {
      const bool is_whole =
          !own.empty() && std::none_of(disputed.begin(), disputed.end(),
                                       [&, &mine = own](const auto& path) { return mine.contains(path); });
      if (may_share && is_whole && !missing.at(key)->is_editable && !cache_.find(key))
        adopt(key, *missing.at(key), own);
    }
  }

  /// Linking keeps the first copy of a file, and installing the last. So packages that bring different copies
  /// of one are installed once more, in the order of their names. Returns warnings.
  Strings settle_disputes(const PackagesByKey& wanted) {
    std::map<std::string, StringMap> files;
    for (const auto& [name, distribution] : installed_distributions(prefix_))
      files[name] = recorded_files(distribution, folder_);
    const std::set<std::string> disputed = disputed_files(files);
    std::map<std::string, Strings> owners;  // By file, the winner last.
    for (const bool is_locked : {false, true}) {
      for (const auto& entry : files) {
        const auto locked = std::find_if(wanted.begin(), wanted.end(),
                                         [&](const auto& one) { return one.second->name == entry.first; });
        if ((locked != wanted.end()) != is_locked) continue;
        bool has_any = false;
        for (const std::string& path : disputed) {
          if (entry.second.contains(path)) owners[path].push_back(entry.first);
          has_any |= entry.second.contains(path);
        }
        if (has_any && is_locked) install({*locked}, false);
      }
    }
    return describe_disputes(owners);
  }

  static Strings describe_disputes(const std::map<std::string, Strings>& owners) {
    std::map<Strings, Strings> by_owners;
    for (const auto& [path, names] : owners) {
      const bool is_code = path.ends_with(".py") || contains_any(path, {".so", "/bin/"});
      if (is_code && !contains_any(path, {"site-packages/test/", "site-packages/tests/"}))
        by_owners[names].push_back(
            path.substr(contains(path, "site-packages/") ? path.find("site-packages/") + 14 : 0));
    }
    Strings warnings;
    for (const auto& [names, paths] : by_owners)
      warnings.push_back(
          formatted("{} each bring {}; the copy of {} is used, so list only the one that you mean",
                    join(names, " and "), join_some(paths, 2), names.back()));
    return warnings;
  }

  /// Files that two packages both bring, with different contents. Neither package is whole here.
  static std::set<std::string> disputed_files(const std::map<std::string, StringMap>& files) {
    StringMap first_hash;
    std::set<std::string> disputed;
    for (const auto& [key, own] : files) {
      for (const auto& [path, hash] : own) {
        if (!hash.empty() && !path.ends_with(".pyc") && first_hash.emplace(path, hash).first->second != hash)
          disputed.insert(path);
      }
    }
    return disputed;
  }

  void adopt(const std::string& key, const LockedPackage& package, const StringMap& files) {
    cache_.remove(key);
    link_tree(folder_, cache_.folder(key), manifest_of_files(folder_, files), lock_.key, lock_.key);
    Survey survey = survey_tree(cache_.folder(key));
    mark_files_naming(lock_.key, cache_.folder(key), survey.manifest, [&](const std::string& path) {
      return !package.is_wheel || !contains(path, "/site-packages/");
    });
    const CacheItem item{.kind = ItemKind::kPackage,
                         .key = key,
                         .description = package.name + " " + package.version,
                         .bytes = survey.own_bytes + survey.shared_bytes,
                         .origin = lock_.key};
    cache_.seal(item, survey.manifest);
    uses_[key] = item.bytes;
  }

  Workshop& workshop_;
  const OwnInstaller& own_installer_;
  const Cache& cache_;
  const Lock& lock_;
  Path folder_;
  Path prefix_;
  std::map<std::string, Bytes> uses_;
};

}  // namespace

std::string package_key(const Workshop& workshop, const Lock& lock, const LockedPackage& package) {
  Json ingredients{"package", lock.installer, package};
  const auto python = std::find_if(lock.conda.begin(), lock.conda.end(),
                                   [](const CondaPackage& p) { return p.name == "python"; });
  // A wheel depends only on the interpreter. What is built from source may depend on anything around it.
  if (package.is_wheel) {
    ingredients.push_back(python == lock.conda.end() ? Json(lock.base_key) : Json(*python));
  } else {
    ingredients.push_back({lock.base_key, build_inputs(workshop)});
    if (builds_without_isolation(workshop)) ingredients.push_back(lock.packages);
  }
  return workshop.cache.key_for(ingredients);
}

Assembled add_packages(Workshop& workshop, const Lock& lock, const OwnInstaller& own_installer) {
  return Assembly(workshop, lock, own_installer).run();
}

}  // namespace sweepd
