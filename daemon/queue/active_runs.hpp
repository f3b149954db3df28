#pragma once

#include <algorithm>

#include "daemon/run/run_context.hpp"
#include "db/database.hpp"
#include "db/step_store.hpp"

namespace sweepd {

/// The runs that the scheduler has in hand, for commands to look at.
class ActiveRuns {
 public:
  void add(const RunContext& context) { runs_[context.run.id] = &context; }
  void remove(RunId run) { runs_.erase(run); }

  /// The earliest that the run is waiting for, or null.
  [[nodiscard]] const StepRow* step_of(RunId run) const {
    const auto found = runs_.find(run);
    return found == runs_.end() || found->second->in_flight->empty()
               ? nullptr
               : &found->second->in_flight->begin()->second;
  }
  [[nodiscard]] bool is_any_step_in_flight() const {
    return std::any_of(runs_.begin(), runs_.end(),
                       [](const auto& entry) { return !entry.second->in_flight->empty(); });
  }

 private:
  std::map<RunId, const RunContext*> runs_;
};

}  // namespace sweepd
