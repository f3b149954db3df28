#pragma once

#include "db/alert_store.hpp"
#include "db/allocation_store.hpp"
#include "db/answer_store.hpp"
#include "db/bisection_store.hpp"
#include "db/environment_store.hpp"
#include "db/explanation_store.hpp"
#include "db/ledger_store.hpp"
#include "db/machine_store.hpp"
#include "db/measurement_store.hpp"
#include "db/outbox.hpp"
#include "db/run_store.hpp"
#include "db/sample_reader.hpp"
#include "db/score_store.hpp"
#include "db/settings_store.hpp"
#include "db/step_store.hpp"
#include "db/summary_store.hpp"
#include "db/tallies.hpp"
#include "db/task_store.hpp"
#include "db/travel/run_receiver.hpp"
#include "db/travel/run_sender.hpp"

namespace sweepd {

/// Everything in sweepd.db.
class Store {
  Database db_;

 public:
  explicit Store(const Path& file) : db_(file) {}
  Store(const Path& file, ReadOnly tag) : db_(file, tag) {}

  /// Whether the file was new, or a backup, when it was opened.
  [[nodiscard]] bool was_replaced() const { return db_.was_replaced(); }
  void require_file_in_place() { db_.require_file_in_place(); }

  SampleReader read_samples(const std::vector<RunId>& ids, const Strings& metrics = {}) {
    return {db_, ids, metrics};
  }
  MetricChoice choose_metrics(RunId latest) { return {db_, {latest}, {}}; }
  RunSender sender(RunSender::Sink sink) { return {db_, std::move(sink)}; }
  RunReceiver receiver(Submitter owner, LedgerId ledger) { return {db_, std::move(owner), ledger}; }
  /// Makes one commit of changes to several tables.
  void transact(const std::function<void()>& change) { db_.transact(change); }

  RunStore runs{db_};
  TaskStore tasks{db_};
  StepStore steps{db_};
  EnvironmentStore environments{db_};
  MeasurementStore measurements{db_};
  SettingsStore settings{db_};
  MachineStore machine{db_};
  ScoreStore scores{db_};
  Outbox outbox{db_};
  BisectionStore bisections{db_};
  AllocationStore allocations{db_};
  SummaryStore summaries{db_};
  AlertStore alerts{db_};
  ExplanationStore explanations{db_};
  AnswerStore answers{db_};
  LedgerStore ledgers{db_};
  Tallies tallies{db_};
};

}  // namespace sweepd
