#include "daemon/analysis/suspicions.hpp"

#include <cmath>
#include <map>

#include "base/text.hpp"
#include "daemon/analysis/comparison_text.hpp"
#include "results/series/scale.hpp"

namespace sweepd {
namespace {

/// Too young a series is never suspected, so any loss in it counts.
double unsettled_loss(const Standing& standing, Better better) {
  if (standing.suspected) return std::max(standing.suspected->size(), harm_in(standing, better));
  return standing.can_judge || standing.nights == 0 ? 0 : harm_in(standing, better);
}

std::string why_suspected(const Standing& standing, const Scale& scale) {
  if (standing.suspected && standing.suspected->failures) return "it fails more often than it used to";
  if (standing.suspected && !standing.suspected->value) return "it is missing";
  const double level = standing.suspected ? standing.suspected->level : scale.value(standing.level);
  const double value = scale.value(standing.tonight);
  const bool has_ratio = !scale.is_of_differences() && level > 0 && value > 0;
  return formatted("it is {} the runs before, which may be an accident",
                   has_ratio ? shown_ratio(value / level) + " against" : "worse than");
}

}  // namespace

std::vector<Unmeasured> unsettled_suspicions(const Levels& levels, const std::vector<Series>& series,
                                             const ComparisonRules& rules) {
  std::multimap<double, Unmeasured, std::greater<>> by_size;
  for (const auto& [config, standings] : levels.standings) {
    for (const auto& [index, standing] : standings) {
      const Series& one = series[index];
      const Scale scale(one.metric, one.unit, rules.min_effect);
      const double loss = unsettled_loss(standing, one.better);
      // A hair less, so that a loss of exactly the limit counts however it rounds.
      if (loss < scale.shift_of(rules.max_loss_of(index)) - 1e-9 || rules.idle_places.contains(one.place))
        continue;
      const SeriesView view = series_view(config, one);
      const std::string remedy = standing.confirming_run == 0
                                     ? "if it lasts, a later run raises an alert"
                                     : formatted("run {} is to confirm it", standing.confirming_run);
      by_size.emplace(
          loss, Unmeasured{{view, view.benchmark, view.variant, view.metric, why_suspected(standing, scale)},
                           remedy});
    }
  }
  std::vector<Unmeasured> found;
  for (const auto& [loss, one] : by_size) found.push_back(one);
  return found;
}

}  // namespace sweepd
