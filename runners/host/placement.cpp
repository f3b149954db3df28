#include "runners/host/placement.hpp"

#include <linux/mempolicy.h>
#include <sched.h>
#include <sys/personality.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/json.hpp"
#include "base/subprocess.hpp"
#include "runners/host/kernel_files.hpp"

namespace sweepd {
namespace {

/// The kernel's bit mask, for CPUs and for memory nodes.
struct BitMask {
  static constexpr int kWordBits = 8 * sizeof(unsigned long);
  std::array<unsigned long, kMaxCpus / kWordBits> words{};

  void add(int bit) {
    if (bit >= 0 && bit < kMaxCpus) words[bit / kWordBits] |= 1UL << (bit % kWordBits);
  }
  [[nodiscard]] bool has(int bit) const { return (words[bit / kWordBits] >> (bit % kWordBits) & 1) != 0; }
};

BitMask affinity_mask() {
  BitMask mask;
  syscall(SYS_sched_getaffinity, 0, sizeof mask.words, mask.words.data());
  return mask;
}

bool pin_to(const CpuList& cpus) {
  BitMask mask;
  for (const int cpu : cpus) mask.add(cpu);
  if (syscall(SYS_sched_setaffinity, 0, sizeof mask.words, mask.words.data()) != 0) return false;
  // The kernel silently leaves out CPUs that are offline or outside the cpuset.
  errno = EINVAL;
  return affinity_mask().words == mask.words;
}

bool bind_memory(int node, int policy) {
  BitMask mask;
  mask.add(node);
  int mode = 0;
  return syscall(SYS_set_mempolicy, policy, mask.words.data(), node + 2) == 0 &&
         syscall(SYS_get_mempolicy, &mode, nullptr, 0, nullptr, 0) == 0 && mode == policy;
}

bool randomise_addresses(bool wanted) {
  constexpr unsigned long kQuery = 0xffffffff;
  const int others = personality(kQuery) & ~ADDR_NO_RANDOMIZE;
  const int persona = wanted ? others : others | ADDR_NO_RANDOMIZE;
  return personality(static_cast<unsigned long>(persona)) >= 0 && personality(kQuery) == persona;
}

}  // namespace

SWEEPD_DEFINE_JSON(Placement, cpus, memory_node, aslr, may_spill);

bool take_placement(const Placement& placement) {
  return (placement.cpus.empty() || pin_to(placement.cpus)) &&
         (!placement.memory_node ||
          bind_memory(*placement.memory_node, placement.may_spill ? MPOL_PREFERRED : MPOL_BIND)) &&
         (!placement.aslr || randomise_addresses(*placement.aslr));
}

std::string placement_problem(const Placement& placement) {
  const pid_t child = fork();
  if (child == 0) _exit(take_placement(placement) ? 0 : errno);
  int status = 0;
  if (child < 0 || waitpid(child, &status, 0) < 0) fail_errno("start", "a process");
  return status == 0 ? "" : errno_text(shell_status(status));
}

CpuList pinned_cpus(const MachineSpec& machine, const HostAccess& host) {
  return machine.cpus.empty() && machine.numa ? cpus_of_node(host, *machine.numa) : machine.cpus;
}

const CpuList& original_affinity() {
  static const CpuList original = [] {
    const BitMask mask = affinity_mask();
    CpuList cpus;
    for (int cpu = 0; cpu < kMaxCpus; ++cpu) {
      if (mask.has(cpu)) cpus.insert(cpu);
    }
    return cpus;
  }();
  return original;
}

AvoidingCpus::AvoidingCpus(const CpuList& cpus) {
  if (cpus.empty()) return;
  const CpuList others = without(original_affinity(), cpus);
  has_moved_ = !others.empty();
  if (has_moved_) pin_to(others);
}

AvoidingCpus::~AvoidingCpus() {
  if (has_moved_) pin_to(original_affinity());
}

}  // namespace sweepd
