#pragma once

#include "db/task_store.hpp"
#include "results/left_out.hpp"
#include "results/measurement.hpp"

namespace sweepd {

struct MeasurementCursor {
  TaskId task = 0;
  StepId attempt = 0;
  std::int64_t position = -1;
};

struct MeasurementRow {
  MeasurementCursor cursor;
  std::string config;
  std::string job;
  StoredCell cell;
  int round = 1;
  int block = 1;
  bool partial = false;  ///< Its attempt did not succeed.
  bool disturbed = false;
  std::string node;
  std::string gpus;
  Measurement measurement;
};

class MeasurementStore {
 public:
  explicit MeasurementStore(Database& db) : db_(db) {}

  /// They stay unseen until the attempt is finished.
  void add(StepId attempt, const std::vector<Measurement>& measurements);
  /// Of its series, its variant and its settings, as a StoredFigure has them.
  std::array<std::uint32_t, 3> ids_of_name(const Measurement& named);
  void add_left_out(StepId attempt, const std::vector<LeftOut>& entries);
  std::vector<LeftOut> left_out(StepId attempt);
  void clear(StepId attempt);
  void clear_run(RunId run);
  /// Returns whether any are left.
  bool clear_part_of_run(RunId run, int most);
  bool any_of_run(RunId run);
  /// Of the tasks that succeeded.
  std::map<std::string, std::size_t> count_by_metric(RunId run);

  /// From each task's latest attempt, or from all that have ended, in the order of the tasks.
  std::vector<MeasurementRow> page(RunId run, MeasurementCursor after, bool main_only, int most,
                                   bool all_attempts = false);

  /// In order, one at a time. Here and in a page, the variant is without the settings.
  void for_each(StepId attempt, const std::function<void(const Measurement&)>& visit);

 private:
  /// Nothing for empty text.
  std::optional<std::int64_t> intern(const char* table, const char* column, const std::string& text);

  Database& db_;
};

}  // namespace sweepd
