// Whose a process is that the driver lists on a card.
#pragma once

#include "runners/gpu/backend.hpp"

namespace sweepd {

enum class Owner {
  kRun,
  kAllowed,   ///< By the host file's `gpus.allow`.
  kResident,  ///< A desktop's compositor or the MPS server, which sit on a card and do little.
  kStranger,
  kUnknown,  ///< It is there, but nothing tells whether the run started it.
  kNobody,   ///< The row only says that the driver gives no list.
};

/// What this host shows of a listed process.
struct ProcessFacts {
  bool exists = false;  ///< Under that id, as sweepd's own namespace counts them.
  bool is_of_run = false;
  /// It is in a container, while the run has a client such as `docker run` going. The engine starts those.
  bool may_be_of_runs_container = false;
  bool are_ids_in_doubt = false;  ///< sweepd is in a container, where the driver may give the host's ids.
};

Owner judge_owner(const GpuProcess& process, const ProcessFacts& facts, const Strings& allowed);
/// Looks the facts up, and judges.
Owner owner_of(const GpuProcess& process, const GpuChoice& choice, const HostAccess& host);

/// The run's warning, in the same words wherever that shows.
constexpr const char* kOwnersUnchecked =
    "not checked: whose processes use the GPUs, as the driver's list cannot be matched with the jobs' here; "
    "another user's process can go unseen while a job or its service runs";

}  // namespace sweepd
