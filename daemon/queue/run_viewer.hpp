#pragma once

#include <optional>

#include "daemon/api/messages.hpp"
#include "daemon/api/run_summary.hpp"
#include "daemon/api/views.hpp"
#include "daemon/api/worker_messages.hpp"
#include "daemon/core/holds.hpp"
#include "daemon/core/host.hpp"
#include "daemon/protocol/layout.hpp"
#include "daemon/queue/active_runs.hpp"
#include "daemon/queue/describer.hpp"
#include "db/database.hpp"
#include "db/measurement_store.hpp"
#include "db/run_store.hpp"
#include "db/store.hpp"
#include "db/task_store.hpp"
#include "results/identity/settings.hpp"
#include "sweeps/spec/states.hpp"

namespace sweepd {

OutcomeView outcome_of(const StateLayout& layout, const RunRow& run, const TaskRow& task);
MeasurementView measurement_view(const MeasurementRow& row, const VariedSettings& varied);
PlanView plan_view(const Submission& submission);

RunState final_state(const RunRow& run, std::int64_t unsuccessful_tasks);

/// Makes views of runs, with what the features add to them.
class RunViewer {
 public:
  RunViewer(const Host& host, Store& store, const Holds& holds, const ActiveRuns& active,
            const RunDescribers& describers)
      : host_(host), store_(store), holds_(holds), active_(active), describers_(describers) {}

  [[nodiscard]] RunOverview overview(RunId id) const;
  [[nodiscard]] RunView view(RunId id) const;
  [[nodiscard]] Progress progress(const RunRow& run) const;
  [[nodiscard]] PauseView pause() const;
  [[nodiscard]] QueueView queue(int most) const;
  [[nodiscard]] std::optional<RunFindings> findings(const RunRow& run) const {
    return describers_.first(&RunDescriber::findings_of, run);
  }
  /// The state that a run would have if it ended now.
  [[nodiscard]] RunState state_at_end(RunId id) const;

 private:
  const Host& host_;
  Store& store_;
  const Holds& holds_;
  const ActiveRuns& active_;
  const RunDescribers& describers_;
};

}  // namespace sweepd
