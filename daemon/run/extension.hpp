#pragma once

#include <memory>
#include <optional>

#include "daemon/api/worker_messages.hpp"
#include "daemon/core/commands.hpp"
#include "daemon/core/loop.hpp"
#include "daemon/protocol/message.hpp"
#include "daemon/protocol/registry.hpp"
#include "daemon/run/environments.hpp"
#include "daemon/run/executor.hpp"
#include "daemon/run/planner.hpp"
#include "daemon/run/run_context.hpp"
#include "db/database.hpp"
#include "db/run_store.hpp"
#include "sweeps/spec/spec.hpp"

namespace sweepd {

/// What is known when a run's tasks and hooks are over.
struct RunEnding {
  Path checkout;  ///< Where its jobs ran.
  bool is_published = false;
  StringMap files;  ///< To publish beside its outputs.
};

// NOLINTBEGIN(misc-unused-parameters): the names document the calls.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"
/// How a feature takes part in runs. All extensions are asked, in the order of the daemon's table.
class RunExtension : public Interface {
 public:
  /// Before a sweep is queued or its plan is shown. Throws to refuse it.
  virtual void amend(Submission& submission, const Call& call) {}
  /// After all have amended a sweep that is really to be queued. Throws to refuse it.
  virtual Async<> prepare(Submission& submission, const Call& call) { co_return; }
  /// Null if the feature adds no tasks to this run. A run has the planners of all features that give one.
  virtual std::unique_ptr<Planner> planner_for(RunContext& context) { return nullptr; }
  /// Null if the feature does not run this run's tasks. The first executor that is given does.
  virtual std::unique_ptr<Executor> executor_for(RunContext& context, RunEnvironments& environments,
                                                 const Planner& planner) {
    return nullptr;
  }
  /// After the run's tasks and hooks. It may be called again after a restart.
  virtual Async<> conclude(RunContext& context, RunEnding& ending) { co_return; }
  /// After all extensions have concluded. It may be called again after a restart.
  virtual Async<> publish(RunContext& context, const RunEnding& ending) { co_return; }
  /// True while this feature needs the run's files, so that gc keeps them.
  virtual bool needs_files_of(RunId run) { return false; }
};
#pragma GCC diagnostic pop
// NOLINTEND(misc-unused-parameters)

using RunExtensions = Registry<RunExtension>;

}  // namespace sweepd
