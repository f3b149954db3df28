#pragma once

// The words that Slurm's commands take and give.

#include "sweeps/spec/slurm_spec.hpp"
#include "sweeps/spec/states.hpp"

namespace sweepd {

struct SlurmJob {
  std::int64_t id = 0;
  std::string name;
  std::string state;  ///< "PENDING", "NODE_FAIL".
  std::string node;
  std::string reason;  ///< Why it is pending.

  /// Whether none of its processes is left.
  [[nodiscard]] bool has_ended() const;
};
SWEEPD_DECLARE_JSON(SlurmJob);

struct NodeChoice {
  std::string wanted;  ///< Empty for any.
  Strings excluded;
};
SWEEPD_DECLARE_JSON(NodeChoice);
Strings sbatch_options(const SlurmSpec& slurm, const std::string& name, const Path& output,
                       const NodeChoice& nodes);
Strings squeue_options(const Strings& names);
std::vector<SlurmJob> parse_squeue(std::string_view output);
/// Whether an error says that asking later may help.
bool is_passing_slurm_error(std::string_view message);
/// From `scontrol show node`.
bool is_node_out_of_service(std::string_view description);

}  // namespace sweepd
