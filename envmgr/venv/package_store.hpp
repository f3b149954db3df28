#pragma once

#include <functional>

#include "envmgr/workshop.hpp"

namespace sweepd {

/// The cache key of one package, unpacked and compiled for the lock's interpreter.
std::string package_key(const Workshop& workshop, const Lock& lock, const LockedPackage& package);

struct Assembled {
  std::map<std::string, Bytes> uses;  ///< The store's items.
  Strings warnings;
};

/// Installs those of the packages that it knows better than pip does, and takes them off the list.
using OwnInstaller = std::function<void(std::vector<const LockedPackage*>&)>;

/// Puts the lock's pip packages into its environment. Those in the store are linked. The others are
/// installed, compiled, and then linked into the store.
Assembled add_packages(Workshop& workshop, const Lock& lock, const OwnInstaller& own_installer = {});

}  // namespace sweepd
