#pragma once

// What becomes of an allocation, apart from the effects.

#include "daemon/slurm/slurm_launcher.hpp"
#include "db/allocation_store.hpp"
#include "db/task_store.hpp"

namespace sweepd {

enum class Fate {
  kOut,
  kNeverSubmitted,
  kOver,
  /// Slurm says that it went well, and the shared file system does not show that yet.
  kAwaitingFiles
};

/// `row` is as it was before the survey. `collected` counts its steps that have a record, with those in
/// `traces`.
Fate fate_of(const AllocationRow& row, const BatchTraces& traces, bool has_slurms_answer,
             std::size_t collected);
/// The row, with what Slurm and the node say.
AllocationRow updated_allocation(AllocationRow row, const BatchTraces& traces);
/// Why the first step without a record has none.
std::string describe_loss(const AllocationRow& row, const BatchTraces& traces);
/// Whether other jobs would fail on its node too.
bool shows_broken_node(const AllocationRow& row, const BatchTraces& traces);
/// A batch is fixed when it is submitted, so each search for a capacity is in it as often as it can need.
std::vector<TaskRow> with_all_probes(const RunSpec& spec, const std::vector<TaskRow>& tasks);
/// One for the run: where the nodes differ, all of their values.
StringMap merged_fingerprint(const std::vector<StringMap>& nodes);

}  // namespace sweepd
