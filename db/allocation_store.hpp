#pragma once

#include "db/database.hpp"

namespace sweepd {

/// One Slurm job, which runs some attempts in order.
struct AllocationRow {
  std::int64_t id = 0;
  std::string name;
  std::vector<StepId> steps;
  std::int64_t job_id = 0;  ///< 0 until Slurm is known to have it.
  std::string state;
  std::string reason;
  std::string node;
  StringMap facts;
  bool is_open = true;

  bool operator==(const AllocationRow& other) const = default;
};

class AllocationStore {
 public:
  explicit AllocationStore(Database& db) : db_(db) {}

  std::int64_t add(RunId run, const AllocationRow& row);
  void update(const AllocationRow& row);
  std::vector<AllocationRow> open(RunId run);
  bool any_open();
  /// The latest that had a node.
  std::optional<AllocationRow> last_placed(RunId run);
  /// The fingerprints of the run's nodes, each once; the latest first.
  std::vector<StringMap> fingerprints(RunId run);

 private:
  Database& db_;
};

}  // namespace sweepd
