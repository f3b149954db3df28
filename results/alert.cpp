#include "results/alert.hpp"

#include "base/json.hpp"
#include "base/text.hpp"

namespace sweepd {

SWEEPD_DEFINE_JSON(AlertedSeries, job, cell, matrix, benchmark, variant, metric, unit, level, value,
                   recovered_in);
SWEEPD_DEFINE_JSON(Alert, id, state, line, config, last_good_run, first_run, raised_by, series, host_changes,
                   was_confirmed, culprit_commit, culprit_packages, cause, note, news, inquiries, follow_ups,
                   is_under_way);

void update_alert(Alert& alert, const Alert& judged, std::int64_t run) {
  if (const std::size_t more = judged.series.size() - alert.series.size(); more > 0)
    alert.news.push_back(
        formatted("Run {} showed that {} moved with it.", run, count_of(more, "more benchmark")));
  alert.series = judged.series;
  if (!std::ranges::all_of(alert.series,
                           [](const AlertedSeries& one) { return one.recovered_in.has_value(); }))
    return;
  alert.state = AlertState::kRecovered;
  alert.news.push_back(formatted("It recovered in run {}.", run));
}

}  // namespace sweepd
