#include "daemon/explain/explanation_views.hpp"

namespace sweepd {

std::vector<ExplanationView> explanation_views(Store& store, RunId run) {
  std::vector<ExplanationView> views;
  for (const ExplanationRow& row : store.explanations.about(run)) {
    const RunRow profiling = store.runs.get(row.run);
    const RunSpec spec = store.runs.spec(row.run);
    const auto& subject = spec.purpose.get<ExplainSpec>();
    const SeriesKey& series = subject.series;
    const auto answer = row.answer.empty() ? ProfiledAnswer() : parse_json(row.answer).get<ProfiledAnswer>();
    views.push_back(
        {answer, row.run, profiling.state, unless_empty(profiling.reason), row.of_run,
         subject.after.run == row.of_run ? subject.after.config : spec.configs.back().name_for_jobs(),
         series.job, series.cell, series.benchmark, series.variant, series.metric});
  }
  return views;
}

}  // namespace sweepd
