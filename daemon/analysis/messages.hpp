#pragma once

#include <algorithm>
#include <optional>

#include "daemon/api/messages.hpp"
#include "daemon/api/views.hpp"
#include "daemon/protocol/message.hpp"
#include "daemon/protocol/operations.hpp"
#include "daemon/protocol/wire.hpp"
#include "results/differences.hpp"
#include "results/stats/verdict.hpp"
#include "sweeps/plan/plan.hpp"
#include "sweeps/spec/series_key.hpp"
#include "sweeps/spec/series_rules.hpp"
#include "sweeps/spec/sweep_identity.hpp"

namespace sweepd {

/// In the request for a run, and in its view.
struct GateSection {
  bool fail_on_regression = false;
  SWEEPD_FIELDS(fail_on_regression);
};

struct SeriesView : JobCell {
  std::string benchmark;
  std::string variant;
  std::string metric;
  std::string unit;
  Better better = Better::kLower;
  Knowledge direction = Knowledge::kKnown;
  SWEEPD_FIELDS_AFTER(JobCell, benchmark, variant, metric, unit, better, direction);

  [[nodiscard]] SeriesKey key() const { return {job, cell, benchmark, variant, metric}; }
};

struct ComparisonRow : SeriesView {
  std::optional<double> ratio;
  std::optional<double> low;
  std::optional<double> high;
  /// In place of those three, for an error rate: the config's value less the baseline's.
  std::optional<double> difference;
  std::optional<double> difference_low;
  std::optional<double> difference_high;
  std::optional<Verdict> verdict;  ///< Absent where there is no other side.
  std::optional<double> baseline_value;
  std::optional<double> value;
  std::size_t baseline_launches = 0;
  std::size_t launches = 0;
  std::optional<int> rounds_needed;
  Text note;
  std::optional<double> within;
  std::optional<NoiseSource> noise;
  SWEEPD_FIELDS_AFTER(SeriesView, ratio, low, high, difference, difference_low, difference_high, verdict,
                      baseline_value, value, baseline_launches, launches, rounds_needed, note, within, noise);
};

/// A config's geometric mean over its benchmarks, against the baseline's.
struct MeanView {
  std::string config;
  std::size_t benchmarks = 0;
  Better better = Better::kLower;
  std::optional<double> ratio;
  std::optional<double> low;
  std::optional<double> high;
  Verdict verdict = Verdict::kInconclusive;
  std::size_t launches = 0;
  SWEEPD_FIELDS(config, benchmarks, better, ratio, low, high, verdict, launches);
};

/// What is in no row, and why.
struct LeftOutView : JobCell {
  std::int64_t run = 0;
  std::string benchmark;  ///< Empty for a whole file or task.
  std::string variant;
  std::string metric;
  std::string file;
  std::string reason;
  bool is_fault = true;   ///< If not, it is no result to begin with.
  std::size_t count = 1;  ///< In one launch, with those of other benchmarks that share its reason.
  std::size_t launches = 0;
  SWEEPD_FIELDS_AFTER(JobCell, run, benchmark, variant, metric, file, reason, is_fault, count, launches);
};

struct ConfigDifferences {
  std::string config;
  std::vector<Difference> packages;
  std::vector<Difference> commits;
  std::vector<Difference> settings;
  SWEEPD_FIELDS(config, packages, commits, settings);
};

struct SideDifferences {
  std::optional<std::vector<Difference>> host;  ///< Absent if a side has no fingerprint.
  std::vector<ConfigDifferences> configs;
  SWEEPD_FIELDS(host, configs);
};

struct ComparisonSummary {
  std::int64_t run = 0;
  std::optional<std::int64_t> baseline_run;
  std::string baseline;
  double error_rate = 0;
  double min_effect = 0;
  std::map<std::string, std::size_t> counts;  ///< For every verdict.
  Strings notes;
  Text gate_warning;
  SideDifferences differences;
  std::vector<MeanView> summaries;
  Text too_few_rounds;                ///< A sentence, where no verdict is possible.
  std::vector<LeftOutView> left_out;  ///< The first of them, with faults before the rest.
  std::size_t faults = 0;             ///< All of those, also where the list is cut.
  SWEEPD_FIELDS(run, baseline_run, baseline, error_rate, min_effect, counts, notes, gate_warning, differences,
                summaries, too_few_rounds, left_out, faults);

  [[nodiscard]] std::size_t count(Verdict verdict) const { return counts.at(std::string(name_of(verdict))); }
  [[nodiscard]] bool has_worse_benchmark() const {
    return count(Verdict::kRegressed) + count(Verdict::kMissing) > 0;
  }
  [[nodiscard]] bool has_regression() const {
    return has_worse_benchmark() || std::any_of(summaries.begin(), summaries.end(), [](const MeanView& mean) {
             return mean.verdict == Verdict::kRegressed;
           });
  }
};

/// Why --fail-on-regression fails.
struct GateFailure {
  bool by_comparison = false;
  std::vector<std::int64_t> open_alerts;
  SWEEPD_FIELDS(by_comparison, open_alerts);
};

struct ComparisonView : ComparisonSummary {
  std::vector<ComparisonRow> comparisons;  ///< Worst first.
  std::optional<GateFailure> gate_failure;
  SWEEPD_FIELDS_AFTER(ComparisonSummary, comparisons, gate_failure);
};

struct AskComparison {
  static constexpr auto kName = "compare";
  using Reply = ComparisonView;
  RunName run;
  std::optional<RunName> baseline_run;
  Text baseline;
  Text min_effect;
  Strings metric;
  SWEEPD_FIELDS(run, baseline_run, baseline, min_effect, metric);
};

struct CompareRuns : DatabaseReading {
  static constexpr auto kName = "compare";
  using Reply = ComparisonView;
  std::int64_t run = 0;
  std::optional<std::int64_t> baseline_run;
  std::string baseline;  ///< Empty: the run's own.
  std::optional<double> min_effect;
  /// Sets the run against its sweep's past: one config is compared with its baseline there, and open alerts
  /// fail the gate.
  bool with_past = false;
  Strings metrics;  ///< In place of the main ones.
  SWEEPD_FIELDS_AFTER(DatabaseReading, run, baseline_run, baseline, min_effect, with_past, metrics);
};

}  // namespace sweepd
