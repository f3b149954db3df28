#pragma once

#include "db/database.hpp"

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

  void count_environment(bool was_cached);
  /// "hit" and "miss".
  Tally environments();

 private:
  Tally select(const std::string& sql, Parameters parameters = {});

  Database& db_;
};

}  // namespace sweepd
