#pragma once

#include "sweeps/spec/machine.hpp"

namespace sweepd {

/// The tuning that belongs to a job's processes, and so needs no undoing.
struct Placement {
  CpuList cpus;
  std::optional<int> memory_node;
  std::optional<bool> aslr;
  bool may_spill = false;  ///< Memory comes from other nodes once `memory_node` is full.
};
SWEEPD_DECLARE_JSON(Placement);

/// Applies to this process and all that it starts, and is read back. Allocates nothing, so it is safe
/// between fork and exec. False on failure, with errno set.
bool take_placement(const Placement& placement);
/// Why a job could not be placed so; empty if it could. It tries in a child.
std::string placement_problem(const Placement& placement);

/// The CPUs that a sweep reserves for its jobs: its own list, or else its NUMA node's.
CpuList pinned_cpus(const MachineSpec& machine, const HostAccess& host);

/// Keeps this process, and what it starts meanwhile, off some CPUs, unless it has no others.
class AvoidingCpus {
 public:
  explicit AvoidingCpus(const CpuList& cpus);
  AvoidingCpus(const AvoidingCpus&) = delete;
  AvoidingCpus& operator=(const AvoidingCpus&) = delete;
  ~AvoidingCpus();

 private:
  bool has_moved_ = false;
};

/// Where this process was allowed to run when this was first called.
const CpuList& original_affinity();

}  // namespace sweepd
