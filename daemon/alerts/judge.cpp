#include "daemon/alerts/judge.hpp"

#include "base/text.hpp"
#include "daemon/alerts/answer_alerts.hpp"
#include "daemon/alerts/feature.hpp"
#include "daemon/analysis/past.hpp"
#include "daemon/analysis/stored_line.hpp"
#include "db/store.hpp"
#include "envmgr/git/history.hpp"
#include "results/trend/line_judge.hpp"

namespace sweepd {
namespace {

/// As for the retry of an old run. Its figures then say nothing of where the line stands now.
bool is_overtaken(Store& store, const RunRow& run) {
  return std::ranges::any_of(store.runs.of_line(run.sweep_identity(), run.line.value_or("")),
                             [&](const RunRow& other) {
                               return other.is_night() && other.place > run.place && other.judged_epoch != 0;
                             });
}

std::vector<Alert> judge_on_line(Store& store, const RunRow& run, const std::vector<CellSummary>& summary) {
  if (!run.is_night() || run.cancel_requested || is_overtaken(store, run)) return {};
  const Past past = past_of(store, run, nights_to_read(summary));
  if (!past.is_of_own_line) return {};
  std::vector<RunId> runs = ids_of(past.runs);
  runs.push_back(run.id);
  SampleReader reader = store.read_samples(runs);
  const StoredLine stored(store, reader, past.runs, run, summary);

  std::array<std::vector<Alert>, 2> known;
  for (const Alert& alert : store.alerts.beside(run, WhichAlerts::kAll))
    known.at(alert.is_of_answers ? 1 : 0).push_back(alert);
  std::vector<Alert> alerts = judge_last_night(stored.line, reader.series(), known[0]);
  if (const auto answers = store.answers.verdicts(run); answers && answers->is_on_own_line)
    append(alerts, alerts_on_answers(answers->against_accepted, store.runs.spec(run.id), run.id, known[1]));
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
    judgement.summary.push_back({{cell.config, cell.job, cell.cell.name, cell.cell.matrix, cell.gpus},
                                 to_base64(cell.figures),
                                 cell.launches,
                                 cell.given});
  judgement.alerts = judge_on_line(store, run, summary);
  return judgement;
}

void add_alert_operations(Operations& operations) {
  operations.add(judge_run);
  operations.add(+[](const FindDescendants& request) {
    Workshop workshop(request.tools);
    return descendants_among(workshop, request.commit, request.candidates);
  });
}

}  // namespace sweepd
