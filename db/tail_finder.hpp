#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "db/database.hpp"
#include "db/metric_choice.hpp"
#include "results/identity/metric_names.hpp"
#include "results/stats/samples.hpp"

namespace sweepd {

/// Finds the *tails* of the main metrics: their means and high percentiles, where those are stored too.
class TailFinder {
 public:
  TailFinder(Database& db, const RulesOfRun& rules) : db_(db), rules_(rules) {}

  /// Take a launch's main metrics before its others.
  void note_main(const std::string& job, const std::string& metric);
  /// For a stored series that is not main.
  bool is_tail(const std::string& job, std::int64_t series);

  /// For each of `tails`, the series that it is a tail of. One that has none is left out.
  static std::map<std::size_t, std::size_t> mains_of(const std::set<std::size_t>& tails,
                                                     const std::vector<Series>& series);

 private:
  struct OfJob {
    std::set<std::string> main_metrics;
    std::set<std::string> measured;  ///< By those.
    /// By stored series: what it measures, if it is a mean or a high percentile.
    std::unordered_map<std::int64_t, std::optional<std::string>> candidates;
  };
  std::optional<std::string> measured_by(const std::string& job, std::int64_t series);

  Database& db_;
  const RulesOfRun& rules_;
  std::map<std::string, OfJob> jobs_;
};

}  // namespace sweepd
