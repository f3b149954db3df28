#pragma once

#include <optional>
#include "db/database.hpp"
#include "sweeps/spec/states.hpp"

namespace sweepd {

using Tally = std::map<std::string, std::int64_t>;

/// Counts, for metrics and reports.
class Tallies {
 public:
  explicit Tallies(Database& db) : db_(db) {}

  // By state.
  Tally runs();
  Tally tasks();
  Tally tasks_of(RunId run);
  Tally ended_attempts();
  Tally uploads();
  /// By the name of each sweep that has had any.
  Tally open_alerts();
  /// By sweep: when its last run on a line ended, or the last in that state, in seconds since 1970.
  Tally last_ends(std::optional<RunState> state);

  void count_environment(bool was_cached);
  /// "hit" and "miss".
  Tally environments();

 private:
  Tally select(const std::string& sql, Parameters parameters = {});

  Database& db_;
};

}  // namespace sweepd
