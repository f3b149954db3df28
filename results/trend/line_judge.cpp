#include "results/trend/line_judge.hpp"

#include <algorithm>

#include "results/series/config_identity.hpp"
#include "results/trend/config_judge.hpp"

namespace sweepd {
namespace {

/// Judging only adds series to an alert, and marks them as recovered.
std::pair<std::size_t, std::ptrdiff_t> extent_of(const Alert& alert) {
  const auto has_recovered = [](const AlertedSeries& one) { return one.recovered_in.has_value(); };
  return {alert.series.size(), std::ranges::count_if(alert.series, has_recovered)};
}

class LineJudge {
 public:
  LineJudge(const Line& line, const std::vector<Series>& series, std::vector<Alert> known)
      : line_(line),
        series_(series),
        known_(std::move(known)),
        has_one_config_(line.has_one_config(line.runs.back())) {}

  std::vector<Alert> judge() {
    const std::vector<Alert> before = known_;
    for (const auto& [config, figures] : line_.nights.back()) {
      ConfigJudge own(line_, nights_of(config), series_, alerts_of(config));
      own.mark_recoveries();
      for (auto& [kind, series] : by_onset(config, own.new_losses()))
        raise(config, own, kind.first, kind.second, std::move(series));
    }
    std::ranges::stable_sort(changed_, std::greater(),
                             [](const Alert& alert) { return alert.series.front().size(); });
    for (std::size_t at = 0; at < known_.size(); ++at) {
      if (extent_of(known_[at]) != extent_of(before[at])) changed_.push_back(known_[at]);
    }
    return changed_;
  }

  Standings standings() {
    Standings all;
    for (const auto& [config, figures] : line_.nights.back())
      all[config] = ConfigJudge(line_, nights_of(config), series_, alerts_of(config)).standings();
    return all;
  }

 private:
  [[nodiscard]] ConfigNights nights_of(const std::string& config) const {
    ConfigNights nights;
    for (const RunFigures& night : line_.nights) {
      const auto found = std::ranges::find_if(night, [&](const auto& entry) {
        return is_same_config({config, has_one_config_}, {entry.first, night.size() == 1});
      });
      nights.push_back(found == night.end() ? nullptr : &found->second);
    }
    return nights;
  }

  std::vector<Alert*> alerts_of(const std::string& config) {
    std::vector<Alert*> alerts;
    for (Alert& alert : known_) {
      // That reads the run's spec, so it is asked only where the names differ.
      const bool was_only_one =
          alert.config != config && has_one_config_ && line_.has_one_config(alert.first_run);
      if (is_same_config({config, has_one_config_}, {alert.config, was_only_one})) alerts.push_back(&alert);
    }
    return alerts;
  }

  /// By the night on which they began, and whether they have lasted. Where a step may have begun on several
  /// nights, it takes the one that most other series and open alerts share.
  std::map<std::pair<std::size_t, bool>, std::vector<AlertedSeries>> by_onset(
      const std::string& config, const std::vector<Loss>& losses) {
    std::map<std::size_t, std::size_t> votes;
    for (const Loss& loss : losses) {
      for (const std::size_t onset : loss.onsets) ++votes[onset];
    }
    for (const Alert* alert : alerts_of(config)) {
      if (is_open(alert->state)) votes[NightsOfRuns(line_.runs).of(alert->first_run)] += alert->series.size();
    }
    std::map<std::pair<std::size_t, bool>, std::vector<AlertedSeries>> groups;
    for (const Loss& loss : losses) {
      const std::size_t onset =
          std::ranges::max(loss.onsets, {}, [&](std::size_t night) { return votes[night]; });
      groups[{onset, loss.has_lasted}].push_back(loss.series);
    }
    // The rest can wait for what becomes of those that have lasted.
    std::erase_if(groups, [&](const auto& group) {
      return !group.first.second && groups.contains({group.first.first, true});
    });
    return groups;
  }

  /// Where their night has an open alert, they need no confirmation of their own. They join it once they
  /// last, unless its confirmation has cleared them.
  void raise(const std::string& config, const ConfigJudge& own, std::size_t onset, bool has_lasted,
             std::vector<AlertedSeries> series) {
    for (Alert* alert : alerts_of(config)) {
      if (!is_open(alert->state) || alert->first_run != line_.runs[onset]) continue;
      if (!has_lasted) return;
      std::vector<AlertedSeries> cleared;
      for (const AlertedSeries& one : series) {
        std::vector<AlertedSeries>& home = own.was_cleared(one, onset) ? cleared : alert->series;
        home.push_back(one);
      }
      sort_worst_first(alert->series);
      series = std::move(cleared);
    }
    if (series.empty()) return;
    sort_worst_first(series);
    Alert alert{.state = AlertState::kSuspected,
                .line = line_.name,
                .config = config,
                .last_good_run = own.last_good_run(series.front(), onset),
                .earlier_good_run = own.earlier_good_run(series, onset),
                .first_run = line_.runs[onset],
                .raised_by = line_.runs.back(),
                .has_lasted = has_lasted};
    alert.series = std::move(series);
    changed_.push_back(std::move(alert));
  }

  const Line& line_;
  const std::vector<Series>& series_;
  std::vector<Alert> known_;
  bool has_one_config_;
  std::vector<Alert> changed_;
};

}  // namespace

std::vector<Alert> judge_last_night(const Line& line, const std::vector<Series>& series,
                                    std::vector<Alert> known) {
  return LineJudge(line, series, std::move(known)).judge();
}

Standings standings_of_last_night(const Line& line, const std::vector<Series>& series,
                                  std::vector<Alert> known) {
  return LineJudge(line, series, std::move(known)).standings();
}

}  // namespace sweepd
