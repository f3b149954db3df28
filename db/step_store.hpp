#pragma once

#include "db/database.hpp"

namespace sweepd {

enum class StepKind { kHostSetup, kSetup, kEnvironment, kAttempt, kTeardown, kHostTeardown, kService };
constexpr auto names_of(StepKind /*tag*/) {
  return std::array{"host-setup", "setup", "environment", "attempt", "teardown", "host-teardown", "service"};
}

/// A step is open from before its launch until its outcome is stored and its processes are gone.
struct StepRow {
  StepId id = 0;
  RunId run = 0;
  int epoch = 1;
  StepKind kind = StepKind::kAttempt;
  std::string config;
  std::string job;
  std::string title;
  std::string host;
  std::string boot_id;
  double started_at = 0;
  bool is_open = true;
  std::string gpus;  ///< Read only; see set_place().
};

class StepStore {
 public:
  explicit StepStore(Database& db) : db_(db) {}

  StepId add(const StepRow& step);
  void skip_ids(StepId last) { db_.skip_ids("steps", last); }
  /// Where an attempt ran, and on which GPUs.
  void set_place(StepId id, const std::string& host, const std::string& gpus);
  void set_title(StepId id, const std::string& title);
  void close(StepId id);
  /// For a step that never started.
  void remove(StepId id);

  std::vector<StepRow> open_steps(RunId run);
  std::vector<StepRow> of_kind(RunId run, int epoch, StepKind kind);
  /// In the order of their launch, from `first` on.
  std::vector<StepRow> list(RunId run, StepId first, int most);

 private:
  Database& db_;
};

}  // namespace sweepd
