#pragma once

#include "base/types.hpp"

namespace sweepd {

/// This process's place in the cgroup v2 tree, if it may make cgroups there.
std::optional<Path> writable_cgroup();

/// SIGKILL to everything in it, at once. Does nothing before Linux 5.14.
void kill_cgroup(const Path& cgroup);

/// Zero if it cannot be read.
Seconds cgroup_cpu_time(const Path& cgroup);
/// Also removes the cgroups below it. False while a process is in one.
bool remove_cgroup(const Path& cgroup);

}  // namespace sweepd
