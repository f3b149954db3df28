#pragma once

#include <sys/types.h>

#include "base/types.hpp"

namespace sweepd {

/// Where a CI job had a sweep, in terms that hold when its checkout moves. Empty outside CI.
struct CiHome {
  std::string repository;
  /// Below the checkout, or absolute for a sweep outside it. Empty if the checkout is not known.
  std::string place;
};
SWEEPD_DECLARE_JSON(CiHome);

CiHome ci_home_of(const Path& folder, const Variables& environment);

/// Runs of one sweep share a history. Its name alone does not say which that is.
struct SweepIdentity {
  std::string name;
  uid_t owner = 0;
  std::string folder;  ///< Empty for results that were imported under a name alone.
  CiHome ci;
  std::int64_t ledger = 0;  ///< If it has one, that alone says which sweep it is.
};
SWEEPD_DECLARE_JSON(SweepIdentity);

bool is_same_sweep(const SweepIdentity& a, const SweepIdentity& b);

/// The sweeps among `known`, which are of one name and newest first, that someone may mean. `asked.folder` is
/// what that name is from where they stand, if anything. Their own come before other people's, and this
/// host's before a ledger.
std::vector<SweepIdentity> sweeps_meant(const std::vector<SweepIdentity>& known, const SweepIdentity& asked);

}  // namespace sweepd
