#include "results/alert.hpp"

#include <cmath>
#include "base/json.hpp"
#include "base/text.hpp"
#include "results/series/scale.hpp"
#include "results/series/units.hpp"

namespace sweepd {

SWEEPD_DEFINE_JSON(FailureShares, before, after);
SWEEPD_DEFINE_JSON(AlertedSeries, job, cell, matrix, benchmark, variant, metric, unit, level, value,
                   recovered_in, failures, difference);
SWEEPD_DEFINE_JSON(Alert, id, number, has_lasted, state, line, config, last_good_run, earlier_good_run,
                   first_run, raised_by, series, host_changes, build_changes, was_confirmed, budget,
                   culprit_commit, culprit_packages, cause, note, news, inquiries, follow_ups, is_under_way,
                   is_of_answers, key, taken_until);

double AlertedSeries::in_unit(const std::string& now, double figure) const {
  const Unit from = parse_unit(unit);
  const Unit to = parse_unit(now);
  return from.dimension == to.dimension ? Conversion(from, to)(figure) : figure;
}

double AlertedSeries::size() const {
  const Scale scale(metric, unit, 0);
  return value ? std::abs(scale.position(*value) - scale.position(level)) : INFINITY;
}

void sort_worst_first(std::vector<AlertedSeries>& series) {
  std::ranges::stable_sort(series, std::greater(), &AlertedSeries::size);
}

void update_alert(Alert& alert, const Alert& judged, std::int64_t run) {
  if (const std::size_t more = judged.series.size() - alert.series.size(); more > 0)
    alert.news.push_back(
        formatted("Run {} showed that {} moved with it.", run, count_of(more, "more benchmark")));
  alert.series = judged.series;
  if (!std::ranges::all_of(alert.series,
                           [](const AlertedSeries& one) { return one.recovered_in.has_value(); }))
    return;
  alert.state = alert.is_told() ? AlertState::kRecovered : AlertState::kUnsettled;
  alert.news.push_back(formatted("It recovered in run {}.", run));
}

}  // namespace sweepd
