#pragma once

#include <algorithm>
#include <optional>

#include "daemon/analysis/goal_views.hpp"
#include "daemon/api/messages.hpp"
#include "daemon/api/views.hpp"
#include "daemon/protocol/message.hpp"
#include "daemon/protocol/operations.hpp"
#include "daemon/protocol/wire.hpp"
#include "results/answers/judged.hpp"
#include "results/differences.hpp"
#include "results/stats/verdict.hpp"
#include "sweeps/plan/plan.hpp"
#include "sweeps/spec/series_key.hpp"
#include "sweeps/spec/series_rules.hpp"
#include "sweeps/spec/sweep_identity.hpp"

namespace sweepd {

/// In the request for a run, and in its view.
struct GateOptions {
  bool fail_on_regression = false;
  bool allow_undecided = false;
  SWEEPD_FIELDS(fail_on_regression, allow_undecided);
};

/// In the request for a run.
struct AskedMaxLoss {
  Text max_loss;
  SWEEPD_FIELDS(max_loss);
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
  /// In place of those three, for an error rate or for values of both signs: the config's value less the
  /// baseline's.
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
  std::optional<double> possible_loss;
  bool main = true;  ///< If not, it is the mean or a high percentile of a main metric.
  Strings notes;     ///< The parts of `note` that other rows may share.
  SWEEPD_FIELDS_AFTER(SeriesView, ratio, low, high, difference, difference_low, difference_high, verdict,
                      baseline_value, value, baseline_launches, launches, rounds_needed, note, within, noise,
                      possible_loss, main, notes);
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

/// One answer of a config, against the baseline's.
struct AnswerView : JobCell {
  std::string name;
  AnswerVerdict verdict = AnswerVerdict::kUnknown;
  std::string note;
  // Of a score.
  Omitted<double> change;
  Omitted<std::optional<double>> low;
  Omitted<std::optional<double>> high;
  Omitted<double> baseline_value;
  Omitted<double> value;
  Omitted<double> p;
  // Of an array, in epsilons.
  Omitted<double> rms;
  Omitted<double> worst;
  Strings files;  ///< A pair that shows the difference. The baseline's is first.
  Strings lines;  ///< Of what was printed.
  SWEEPD_FIELDS_AFTER(JobCell, name, verdict, note, change, low, high, baseline_value, value, p, rms, worst,
                      files, lines);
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

/// A main figure for which a loss of `max_loss` is not ruled out.
struct UnjudgedView : JobCell {
  std::string benchmark;  ///< Empty for a whole job and cell, as the job is for a whole config.
  std::string variant;
  std::string metric;
  std::string why;
  SWEEPD_FIELDS_AFTER(JobCell, benchmark, variant, metric, why);
};

/// The one answer behind --fail-on-regression, for every command.
struct GateView {
  GateState state = GateState::kUndecided;
  std::string summary;
  std::optional<double> rules_out;  ///< Of a pass: the largest loss that is still possible.
  /// Where only noise is in the way: the least `max_loss` that would have passed.
  std::optional<double> passing_max_loss;
  std::vector<ComparisonRow> changes;
  std::vector<UnjudgedView> unjudged;
  std::vector<std::int64_t> alerts;  ///< Those that are open.
  SWEEPD_FIELDS(state, summary, rules_out, passing_max_loss, changes, unjudged, alerts);
};

/// In the view of a run. A run that has not ended has none, and nor has a bisection or an explanation.
struct GateSection {
  std::optional<GateView> gate;
  SWEEPD_FIELDS(gate);
};

/// A command to type next.
struct NextStep {
  std::string command;
  std::string does;  ///< "names the code"
  SWEEPD_FIELDS(command, does);
};

struct ComparisonSummary {
  std::int64_t run = 0;
  std::optional<std::int64_t> baseline_run;
  std::string baseline;
  double error_rate = 0;
  double min_effect = 0;
  std::map<std::string, std::size_t> counts;  ///< For every verdict.
  Strings notes;
  double max_loss = 0;
  SideDifferences differences;
  std::vector<MeanView> summaries;
  Text too_few_rounds;                ///< A sentence, where no verdict is possible.
  std::vector<LeftOutView> left_out;  ///< The first of them, with faults before the rest.
  std::size_t faults = 0;             ///< All of those, also where the list is cut.
  GateView gate;
  /// If the rows are set against the levels of the run's past: how many runs that has.
  std::size_t level_runs = 0;
  std::vector<AnswerView> answers;  ///< Worst first.
  /// For `ab`: the sides that each print one steady text, which differ.
  std::vector<AnswerView> printed;
  std::vector<BestView> best;
  std::vector<CapacityView> capacities;
  std::vector<TargetView> targets;
  std::vector<NextStep> next_steps;  ///< The most useful is the last.
  SWEEPD_FIELDS(next_steps, best, capacities, targets, answers, printed, run, baseline_run, level_runs,
                baseline, error_rate, min_effect, counts, notes, max_loss, differences, summaries,
                too_few_rounds, left_out, faults, gate);

  [[nodiscard]] GoalsView goals() const { return {best, capacities, targets}; }
  [[nodiscard]] std::size_t count(Verdict verdict) const {
    const auto found = counts.find(std::string(name_of(verdict)));
    return found == counts.end() ? 0 : found->second;
  }
  [[nodiscard]] bool has_worse_benchmark() const {
    return count(Verdict::kRegressed) + count(Verdict::kMissing) > 0;
  }
  [[nodiscard]] bool has_regression() const {
    return has_worse_benchmark() || std::any_of(summaries.begin(), summaries.end(), [](const MeanView& mean) {
             return mean.verdict == Verdict::kRegressed;
           });
  }
};

struct ComparisonView : ComparisonSummary {
  std::vector<ComparisonRow> comparisons;  ///< Worst first.
  SWEEPD_FIELDS_AFTER(ComparisonSummary, comparisons);
};

struct AskComparison {
  static constexpr auto kName = "compare";
  using Reply = ComparisonView;
  RunName run;
  std::optional<RunName> baseline_run;
  Text baseline;
  Text min_effect;
  Strings metric;
  Text max_loss;
  SWEEPD_FIELDS(run, baseline_run, baseline, min_effect, metric, max_loss);
};

/// The comparison behind a run's gate, without its rows. Nothing for a run that has no gate.
struct AskGate {
  static constexpr auto kName = "gate";
  using Reply = std::optional<ComparisonSummary>;
  RunName run;
  SWEEPD_FIELDS(run);
};

struct CompareRuns : DatabaseReading {
  static constexpr auto kName = "compare";
  using Reply = ComparisonView;
  std::int64_t run = 0;
  std::optional<std::int64_t> baseline_run;
  std::string baseline;  ///< Empty: the run's own.
  std::optional<double> min_effect;
  /// Sets the run against its sweep's past: one config is compared with the levels there, and open alerts
  /// fail the gate.
  bool with_past = false;
  Strings metrics;  ///< In place of the main ones.
  std::optional<double> max_loss;
  SWEEPD_FIELDS_AFTER(DatabaseReading, run, baseline_run, baseline, min_effect, with_past, metrics, max_loss);
};

struct JudgeGate : CompareRuns {
  static constexpr auto kName = "gate";
  using Reply = std::optional<ComparisonSummary>;
};

}  // namespace sweepd
