#include "daemon/analysis/compared_answers.hpp"

#include <algorithm>

#include "daemon/analysis/answer_cases.hpp"
#include "daemon/protocol/layout.hpp"

namespace sweepd {
namespace {

std::vector<JudgedAnswer> judge_without_files(Store& store, const CompareRuns& request, const Sides& sides) {
  const RunId earlier = request.baseline_run.value_or(request.run);
  if (!store.answers.any_of_run(request.run) && !store.answers.any_of_run(earlier)) return {};
  std::map<std::string, ConfigAnswers> before = store.answers.of_run(earlier);
  std::map<std::string, ConfigAnswers> after =
      request.baseline_run ? store.answers.of_run(request.run) : before;
  std::map<std::string, std::map<std::string, const ConfigAnswers*>> by_baseline;
  for (std::size_t at = 0; at < sides.matchups.size(); ++at)
    by_baseline[sides.baseline_configs[at]][sides.matchups[at].config] = &after[sides.matchups[at].config];
  std::vector<AnswerCase> cases;
  for (const auto& [baseline, configs] : by_baseline)
    append(cases, answer_cases(sides.spec, before[baseline], configs));
  const RunSpec earlier_spec = store.runs.spec(earlier);
  std::erase_if(cases, [&](const AnswerCase& one) {
    return is_only_printed(sides.spec, one.key) || is_only_printed(earlier_spec, one.key);
  });
  Shelf nothing;
  return judge_answers(cases, nothing);
}

class AnswersViewer {
 public:
  AnswersViewer(const CompareRuns& request, const RunRow& run, const RunSpec& spec) {
    if (!run.files_removed)
      shelf_ = StateLayout{request.database.parent_path()}.shelf(run.submitter.identity.uid, run.id);
    for (const JobSpec& job : spec.jobs) {
      for (const Cell& cell : job.cells) cells_[{job.name, cell_name(cell)}] = &cell;
    }
  }

  [[nodiscard]] AnswerView view(const JudgedAnswer& one) const {
    const auto cell = cells_.find({one.job, one.cell});
    AnswerView view{{one.config, one.job, one.cell}, one.name, one.verdict, one.note};
    if (cell != cells_.end()) view.matrix = matrix_json(*cell->second);
    if (one.score) {
      view.change = one.score->change();
      view.low.emplace(one.score->low);
      view.high.emplace(one.score->high);
      view.baseline_value = one.score->baseline_value;
      view.value = one.score->value;
      if (one.score->p) view.p = *one.score->p;
    }
    if (one.rms) view.rms = *one.rms;
    if (one.worst) view.worst = *one.worst;
    for (const std::string& name : shelf_.empty() ? Strings() : one.pair) view.files.push_back(shelf_ / name);
    view.lines = one.lines;
    return view;
  }

 private:
  Path shelf_;
  std::map<std::pair<std::string, std::string>, const Cell*> cells_;
};

/// Each with the run that it had differed since.
using EndedAlerts = std::set<std::pair<SeriesKey, RunId>>;

EndedAlerts ended_among(const std::vector<Alert>& alerts) {
  EndedAlerts ended;
  for (const Alert& alert : alerts) {
    for (const AlertedSeries& one : alert.series) {
      if ((alert.is_told() && !alert.is_live()) || one.recovered_in) ended.emplace(one, alert.first_run);
    }
  }
  return ended;
}

void add_verdict(ComparedAnswers& compared, const JudgedAnswer& one, const AnswerView& view,
                 const EndedAlerts& ended) {
  compared.answers.push_back(view);
  if (one.verdict == AnswerVerdict::kDifferent && !ended.contains({series_of_answer(one), one.first_run}))
    compared.failing.push_back(view);
  const bool is_unstable = one.verdict == AnswerVerdict::kUnstable;
  if (is_unstable || !one.remedy.empty())
    compared.unjudged.push_back({{view, one.name, "", kAnswerMetric, one.note},
                                 is_unstable ? "look for a race, or for an unseeded choice" : one.remedy});
}

}  // namespace

ComparedAnswers compare_answers(Store& store, const CompareRuns& request, const Sides& sides) {
  const RunRow run = store.runs.get(request.run);
  const std::optional<RunAnswers> stored = store.answers.verdicts(run);
  const AnswersViewer viewer(request, run, sides.spec);
  ComparedAnswers compared;
  std::vector<JudgedAnswer> judged;
  EndedAlerts ended;
  const bool has_one_config = sides.spec.has_one_config();
  const bool is_night =
      has_one_config && request.with_past && !sides.spec.purpose.traits().launches_are_files;
  if (is_night || (has_one_config && stored && request.baseline_run == stored->accepted_run)) {
    if (stored) judged = stored->against_accepted;
    if (stored && stored->is_on_own_line && request.with_past)
      ended = ended_among(store.alerts.until(run, WhichAlerts::kAll));
  } else if (stored && !request.baseline_run && sides.baseline == sides.spec.baseline) {
    judged = stored->against_baseline;
    for (const JudgedAnswer& one : stored->printed) compared.printed.push_back(viewer.view(one));
  } else {
    judged = judge_without_files(store, request, sides);
  }

  if (is_night && !stored && request.baseline_run && store.answers.any_of_run(run.id))
    compared.unjudged.push_back({{{sides.spec.baseline}, "", "", "", "its answers have not been compared"},
                                 "'sweepctl status {}' has the run's warnings"});
  for (const JudgedAnswer& one : judged) add_verdict(compared, one, viewer.view(one), ended);
  return compared;
}

}  // namespace sweepd
