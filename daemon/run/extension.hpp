#pragma once

#include <memory>
#include <optional>

#include "daemon/api/views.hpp"
#include "daemon/api/worker_messages.hpp"
#include "daemon/core/commands.hpp"
#include "daemon/core/loop.hpp"
#include "daemon/protocol/message.hpp"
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

/// How a feature takes part in runs. All of them are asked, in the order of the daemon's table.
// NOLINTBEGIN(misc-unused-parameters): the names document the calls.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"
class RunExtension : public Interface {
 public:
  /// Before a sweep is queued or its plan is shown. Throws to refuse it.
  virtual void amend(Submission& submission, const Call& call) {}
  /// In the transaction that first queues it, whether it was asked for or follows another up.
  virtual void on_queued(RunId run, const RunSpec& spec) {}
  /// In the transaction that queues it, and again for each repeat of the request.
  virtual void on_asked(RunId run, const Call& call) {}
  /// Throws to refuse it.
  virtual void vet_retry(RunId run, const RunSpec& spec) {}
  /// In the transaction that queues it again.
  virtual void on_retry(RunId run) {}
  /// Null for a run that is not this feature's.
  virtual std::unique_ptr<Planner> planner_for(RunContext& context) { return nullptr; }
  virtual std::unique_ptr<Executor> executor_for(RunContext& context, RunEnvironments& environments,
                                                 const Planner& planner) {
    return nullptr;
  }
  /// Both may be called again after a restart.
  virtual Async<> conclude(RunContext& context, RunEnding& ending) { co_return; }
  virtual Async<> publish(RunContext& context, const RunEnding& ending) { co_return; }
  virtual void on_ended(RunId run) {}
  /// Something was stored with a run that had ended.
  virtual void on_results_added(RunId run) {}
  virtual void on_imported(RunId run) {}
  /// Something has become of an alert that it raised. `environment` is that of whoever made it so, if anyone.
  virtual void on_news_of(RunId run, const Variables& environment) {}
  /// A run that was to explain it has ended.
  virtual void on_explained(RunId run) {}
  /// Then gc spares them.
  virtual bool needs_files_of(RunId run) { return false; }

  virtual void describe_run(const RunRow& run, const RunSpec& spec, Sections& sections) {}
  virtual void describe_progress(Progress& progress) {}
  virtual void describe_queue(Sections& sections) {}
  virtual std::optional<RunFindings> findings_of(const RunRow& run) { return std::nullopt; }
};
#pragma GCC diagnostic pop
// NOLINTEND(misc-unused-parameters)

class RunExtensions {
 public:
  template <typename Extension, typename... Owners>
  Extension& add(Owners&... owners) {
    return static_cast<Extension&>(*all_.emplace_back(std::make_unique<Extension>(owners...)));
  }

  [[nodiscard]] auto begin() const { return all_.begin(); }
  [[nodiscard]] auto end() const { return all_.end(); }

  /// The first answer that is not empty.
  template <typename Answer, typename... Parameters>
  [[nodiscard]] Answer first(Answer (RunExtension::*ask)(Parameters...),
                             std::type_identity_t<Parameters>... arguments) const {
    for (const auto& extension : all_) {
      if (Answer answer = (*extension.*ask)(arguments...)) return answer;
    }
    return {};
  }

 private:
  std::vector<std::unique_ptr<RunExtension>> all_;
};

}  // namespace sweepd
