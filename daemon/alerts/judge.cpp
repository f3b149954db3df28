#include "daemon/alerts/judge.hpp"

#include "base/text.hpp"
#include "daemon/alerts/feature.hpp"
#include "daemon/analysis/past.hpp"
#include "db/store.hpp"
#include "results/trend/line_judge.hpp"
#include "results/trend/step_detector.hpp"

namespace sweepd {
namespace {

/// As after the retry of an old run. Its figures then say nothing of where the line stands now.
bool is_overtaken(Store& store, const RunRow& run) {
  constexpr int kMostLookedAt = 2000;
  return std::ranges::any_of(store.runs.of_sweep(run.sweep_identity(), kMostLookedAt),
                             [&](const RunRow& other) {
                               return other.id > run.id && other.line == run.line &&
                                      other.state != RunState::kCancelled && other.judged_epoch != 0;
                             });
}

/// Fewer for a very large run, so that they fit in memory.
std::size_t nights_to_read(const std::vector<CellSummary>& summary) {
  constexpr std::size_t kMostFigures = 4'000'000;
  std::size_t figures = 1;
  for (const CellSummary& cell : summary) figures += cell.figures.size() / sizeof(StoredFigure);
  return std::clamp<std::size_t>(kMostFigures / figures, 4, StepDetector::kNights);
}

std::vector<Alert> judge_on_line(Store& store, const RunRow& run, const std::vector<CellSummary>& summary) {
  if (!run.line || run.cancel_requested || is_overtaken(store, run)) return {};
  const Past past = past_of(store, run, nights_to_read(summary) - 1);
  if (!past.is_of_own_line) return {};
  const RunSpec spec = store.runs.spec(run.id);
  Line line{.name = *run.line,
            .runs = ids_of(past.runs),
            .min_effect = spec.min_effect,
            .benchmarks_may_differ = spec.purpose.traits().launches_are_files,
            .has_one_config = [&](RunId id) { return store.runs.spec(id).has_one_config(); }};
  line.runs.push_back(run.id);
  SampleReader reader = store.read_samples(line.runs);
  std::vector<RunFigures> nights;
  nights.reserve(line.runs.size());
  for (const RunRow& earlier : past.runs) nights.push_back(reader.load_figures(earlier.id));
  nights.push_back(reader.load_figures(run.id, &summary));
  line.nights = nights;

  std::vector<Alert> alerts = judge_last_night(line, reader.series(), store.alerts.beside(run, false));
  for (Alert& alert : alerts) {
    if (alert.id == 0)
      alert.host_changes = store.machine.changes_between(alert.last_good_run, alert.first_run);
  }
  return alerts;
}

}  // namespace

Judgement judge_run(const JudgeRun& request) {
  Store store(request.database, ReadOnly());
  const RunRow run = store.runs.get(request.run);
  const std::vector<CellSummary> summary = store.summaries.compute(run.id);
  Judgement judgement;
  for (const CellSummary& cell : summary)
    judgement.summary.push_back(
        {{cell.config, cell.job, cell.cell.name, cell.cell.matrix, cell.gpus}, to_base64(cell.figures)});
  judgement.alerts = judge_on_line(store, run, summary);
  return judgement;
}

void add_alert_operations(Operations& operations) { operations.add(judge_run); }

}  // namespace sweepd
