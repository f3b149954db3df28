#include "daemon/explain/subject.hpp"

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "daemon/analysis/comparison_text.hpp"
#include "daemon/core/workers.hpp"
#include "daemon/explain/profiling_run.hpp"
#include "results/scores/torchbench_score.hpp"
#include "results/series/scale.hpp"

namespace sweepd {
namespace {

using ComparedRows = std::vector<ComparisonRow>;

/// A bisection's points share no rounds, so they may have no estimate.
double ratio_in(const ComparisonRow& row) {
  return row.ratio.value_or(row.value.value_or(1) / row.baseline_value.value_or(1));
}

double slowdown_in(const ComparisonRow& row) {
  return row.better == Better::kHigher ? 1 / ratio_in(row) : ratio_in(row);
}

/// A whole name wins over a part of one.
void keep_benchmark(ComparedRows& rows, const std::string& name, RunId run) {
  const auto full_name = [](const ComparisonRow& row) { return with_variant(row.benchmark, row.variant); };
  const auto is_named = [&](const ComparisonRow& row) {
    return is_one_of(name, {row.benchmark, full_name(row), short_test_name(row.benchmark)});
  };
  Strings known;
  for (const ComparisonRow& row : rows) known.push_back(full_name(row));
  const bool is_whole = std::ranges::any_of(rows, is_named);
  std::erase_if(rows, [&](const ComparisonRow& row) {
    return is_whole ? !is_named(row) : !contains(full_name(row), name);
  });
  if (rows.empty()) {
    fail(Fault::kInput, "run {} has no time of a benchmark '{}' on both sides{}", run, one_line(name, 100),
         known.empty() ? "" : "; " + suggest(name, known));
  }
}

const ComparisonRow& worst_of(const ComparedRows& rows, const ComparisonView& comparison,
                              const SubjectWish& wish) {
  const auto worst = std::ranges::max_element(rows, {}, [](const ComparisonRow& row) {
    const bool has_improved = row.verdict == Verdict::kImproved;
    return std::tuple(row.verdict == Verdict::kRegressed, has_improved,
                      has_improved ? 1 / slowdown_in(row) : slowdown_in(row));
  });
  if (worst == rows.end()) {
    fail(Fault::kInput, "run {} has no time that was measured on two sides; see 'sweepctl compare {}'",
         comparison.run, comparison.run);
  }
  const bool looks_changed =
      worst->verdict == Verdict::kImproved ||
      (worst->verdict == Verdict::kInconclusive && slowdown_in(*worst) > 1 + comparison.min_effect);
  if (worst->verdict != Verdict::kRegressed && !wish.benchmark && (wish.only_regressions || !looks_changed)) {
    fail(Fault::kInput,
         "no time regressed in run {}, so there is nothing to explain; --benchmark NAME profiles one anyway",
         comparison.run);
  }
  return *worst;
}

}  // namespace

Async<ExplainSpec> choose_subject(Store& store, const StateLayout& layout, RunRow run, SubjectWish wish) {
  const RunSpec spec = store.runs.spec(run.id);
  if (const RunId explained = spec.purpose.explained_run(); explained != 0)
    fail(Fault::kInput, "run {} is itself the explanation of run {}; 'sweepctl status {}' shows it", run.id,
         explained, run.id);
  CompareRuns comparing{{layout.database()}, run.id};
  const bool is_bisection = spec.purpose.as<BisectSpec>() != nullptr;
  BlamedChange blamed;
  if (is_bisection) {
    const auto blame = culprit_of(store, run.id, wish.benchmark.value_or(""));
    if (!blame)
      fail(Fault::kInput,
           "the bisection of run {} found no culprit{} that changed a time, so there is nothing to explain",
           run.id, wish.benchmark ? " for that benchmark" : "");
    comparing.baseline = blame->configs.front();
    wish.config = blame->configs.back();
    blamed = blame->changes.front();
    wish.benchmark = blamed.benchmark.empty() ? blamed.test : blamed.benchmark;
    if (!blamed.metric.empty()) comparing.metrics = {blamed.metric};
  } else {
    comparing.with_past = true;
  }
  const ComparisonView comparison = co_await call_worker(comparing);
  if (wish.config && spec.config(*wish.config).name == spec.baseline && !is_bisection &&
      !comparison.baseline_run) {
    fail(Fault::kInput, "{} is the baseline of run {}; name the config that is compared with it",
         spec.baseline, run.id);
  }
  ComparedRows rows = comparison.comparisons;
  std::erase_if(rows, [&](const ComparisonRow& row) {
    return row.config != wish.config.value_or(row.config) || !may_be_profiled(row.metric, row.unit) ||
           !(row.value > 0) || !(row.baseline_value > 0) ||
           (!blamed.job.empty() && row.key() != blamed.key());
  });
  if (wish.benchmark) keep_benchmark(rows, *wish.benchmark, run.id);
  const ComparisonRow& row = worst_of(rows, comparison, wish);
  const BuildOfRun before{comparison.baseline_run.value_or(run.id),
                          comparison.baseline_run ? row.config : comparison.baseline};
  const BuildOfRun after{run.id, row.config};
  ExplainSpec subject{run.id, before, after, row.key(), blamed.ratio.value_or(ratio_in(row))};
  subject.is_gain = is_bisection ? blamed.verdict == "improved" : row.verdict == Verdict::kImproved;
  const double level = row.baseline_value.value_or(0);
  note_times(subject, row.unit, level, level * subject.ratio.value_or(1));
  if (row.verdict != Verdict::kRegressed && row.verdict != Verdict::kImproved && !is_bisection) {
    subject.notes.push_back(formatted("in run {} its verdict was {}", run.id,
                                      name_of(row.verdict.value_or(Verdict::kInconclusive))));
  }
  co_return subject;
}

Text doubt_about(const ExplainSpec& subject, const ComparisonView& profiled, double ratio_of_profiles) {
  const ComparedRows& rows = profiled.comparisons;
  const auto same = std::ranges::find_if(
      rows, [&](const ComparisonRow& row) { return row.ratio && row.key() == subject.series; });
  const double measured = std::log(subject.ratio.value_or(1));
  // Without the benchmark's own figure, only the profiles' time can tell, and that is a cost.
  const double shown = same == rows.end() ? std::copysign(1, subject.is_gain ? -measured : measured) *
                                                std::log(ratio_of_profiles)
                                          : std::log(ratio_in(*same));
  if (measured == 0 || shown / measured >= 0.5) return std::nullopt;
  return formatted(
      "the profiled launches do not show the {}: {} {} was {} in run {}, but {} {} under the "
      "profiler, so these causes may not be its own",
      subject.is_gain ? "gain" : "regression", one_line(subject.series.benchmark, 100), subject.series.metric,
      shown_ratio(subject.ratio), subject.of_run, same == rows.end() ? "the profiles' time is" : "is",
      shown_ratio(same == rows.end() ? ratio_of_profiles : ratio_in(*same)));
}

}  // namespace sweepd
