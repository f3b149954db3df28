#pragma once

#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>

// System calls that are newer than the oldest glibc that sweepd is built for, and than its headers. They have
// the same numbers on every architecture.
namespace sweepd::kernel {

constexpr long kPidfdSendSignal = 424;
constexpr long kPidfdOpen = 434;
constexpr long kClone3 = 435;
constexpr long kCloseRange = 436;

constexpr std::uint64_t kCloneIntoCgroup = 0x200000000;

struct CloneArguments {
  std::uint64_t flags, pidfd, child_tid, parent_tid, exit_signal, stack, stack_size, tls, set_tid,
      set_tid_size, cgroup;
};

/// Safe between a fork and an exec.
inline void close_from(int first) {
  rlimit files{};
  if (syscall(kCloseRange, first, ~0U, 0) == 0 || getrlimit(RLIMIT_NOFILE, &files) != 0) return;
  for (int number = first; number < static_cast<int>(std::min<rlim_t>(files.rlim_cur, 1 << 20)); ++number)
    close(number);
}

}  // namespace sweepd::kernel
