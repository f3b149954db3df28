#pragma once

#include "results/profiles/periods.hpp"
#include "results/profiles/profile.hpp"

// What follows from how the host's spans lie within each other.
namespace sweepd {

struct KernelLaunch {
  Nanos time = 0;
  NameId caller = 0;
  NameId outer_caller = 0;
};

/// By thread, and each span before those within it. The functions below need this order.
void sort_for_nesting(Timeline& timeline);

/// By correlation.
std::unordered_map<std::int64_t, KernelLaunch> launches_in(const Timeline& timeline);

/// Fills the profile's `host`, and without GPU work its `stacks`.
void charge_host_time(const Timeline& timeline, const Periods& periods, Profile& profile);

}  // namespace sweepd
