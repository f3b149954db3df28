#pragma once

#include <unordered_map>

#include "db/settings_store.hpp"

namespace sweepd {

/// Which stored metrics an analysis of some runs takes: those that the user has named, or else the main ones.
/// The latest run says which those are, in the earlier runs too.
class MetricChoice {
 public:
  /// `named` are patterns.
  MetricChoice(Database& db, const std::vector<RunId>& runs, Strings named);

  /// For each job, those of the latest run that has it and is no import.
  [[nodiscard]] const RulesOfRun& rules() const { return rules_; }

  void turn_to(RunId run);
  /// Whether that run has stored just the right ones as main.
  [[nodiscard]] bool is_as_stored() const { return is_as_stored_; }
  /// Otherwise, this decides.
  bool takes(const std::string& job, std::int64_t series, bool is_main);

  /// Throws if one that the user has named was in none of the runs.
  void require_named() const;

 private:
  /// Nothing where the stored mark stands.
  std::optional<bool> decide(const SeriesKey& key);
  bool is_main_in_latest(const SeriesKey& key);

  Database& db_;
  Strings named_;
  std::map<std::string, RunId> latest_;  ///< By job.
  RulesOfRun rules_;
  std::optional<std::set<SeriesKey>> latest_mains_;
  std::set<std::string> seen_;  ///< The names of metrics.

  // Of the run that is being read.
  RulesOfRun own_rules_;
  bool is_as_stored_ = true;
  std::map<std::string, std::unordered_map<std::int64_t, std::optional<bool>>>
      decided_;  ///< By job and series.
};

}  // namespace sweepd
