#pragma once

#include "db/ledger_store.hpp"
#include "db/travel/copied_tables.hpp"

namespace sweepd {

/// Turns a stored run into parts, from which a RunReceiver makes it again. A part is a list of its kind and
/// its content.
class RunSender {
 public:
  using Sink = std::function<void(const char* kind, const Json& content)>;

  RunSender(Database& db, Sink sink) : db_(db), sink_(std::move(sink)) {}

  /// `run` has the state that it is to travel with.
  void send(const RunRow& run, bool is_whole);
  /// Sends the tokens of the runs that `value` names. Call it before `value` is sent.
  void introduce_runs_in(Json value, LedgerId ledger);

 private:
  void send_head(const RunRow& run, bool is_whole);
  void send_table(const CopiedTable& table, const RunRow& run);
  void send_summary(RunId run);
  void send_measurements(StepId attempt);

  Database& db_;
  Sink sink_;
};

}  // namespace sweepd
