#pragma once

#include <optional>

#include "daemon/protocol/message.hpp"

namespace sweepd {

struct AllocationView {
  std::optional<std::int64_t> job_id;
  std::string state;
  Text reason;
  Text node;
  std::size_t tasks = 0;
  SWEEPD_FIELDS(job_id, state, reason, node, tasks);
};

/// In the view of a run on Slurm.
struct AllocationsSection {
  std::vector<AllocationView> allocations;
  SWEEPD_FIELDS(allocations);
};

}  // namespace sweepd
