#include "daemon/alerts/budget.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace sweepd {

Seconds budget_after(Seconds run) { return std::max(run / 2, Seconds(600)); }

void share_budget(const std::vector<Alert*>& suspicions, Seconds budget, const CostOfCell& cost_of) {
  std::multimap<double, std::pair<Alert*, const AlertedSeries*>, std::greater<>> by_size;
  for (Alert* alert : suspicions) {
    for (const AlertedSeries& one : alert->series) by_size.emplace(one.size(), std::pair(alert, &one));
  }
  std::set<std::tuple<const Alert*, std::string, std::string>> paid;
  Seconds spent{0};
  for (const auto& [size, entry] : by_size) {
    const auto& [alert, one] = entry;
    // However quick its launches are, it has builds to see to.
    const Seconds cost = std::max(cost_of(alert->config, *one), Seconds(1));
    if (spent + cost > budget || !paid.emplace(alert, one->job, one->cell).second) continue;
    spent += cost;
    alert->budget += cost;
  }
  for (Alert* alert : suspicions) {
    if (alert->budget == Seconds::zero()) continue;
    // What is left over is for further rounds.
    alert->budget *= budget / spent;
    std::erase_if(alert->series, [&](const AlertedSeries& one) {
      return !paid.contains({alert, one.job, one.cell});
    });
  }
}

}  // namespace sweepd
