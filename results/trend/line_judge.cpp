#include "results/trend/line_judge.hpp"

#include <algorithm>

#include "results/series/config_identity.hpp"
#include "results/series/scale.hpp"
#include "results/trend/config_judge.hpp"

namespace sweepd {
namespace {

void sort_worst_first(std::vector<AlertedSeries>& series) {
  const auto size = [](const AlertedSeries& one) {
    const Scale scale(one.metric, one.unit, 0);
    return one.value ? std::abs(scale.position(*one.value) - scale.position(one.level)) : INFINITY;
  };
  std::ranges::stable_sort(series, std::greater(), size);
}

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
    std::vector<TimeSeries> watched;
    std::map<std::string, ConfigJudge> judges;
    for (const auto& [config, figures] : line_.nights.back()) {
      const auto added = judges.try_emplace(config, line_.runs, nights_of(config), series_, alerts_of(config),
                                            line_.min_effect);
      added.first->second.add_watched(watched);
    }
    const StepDetector detector(std::move(watched), line_.min_effect);
    for (auto& [config, own] : judges) {
      SeriesByOnset found;
      own.find_steps(detector, own.find_recoveries(detector), found);
      if (!line_.benchmarks_may_differ) own.find_vanished(found);
      for (auto& [onset, series] : found) raise(config, own, onset, std::move(series));
    }
    for (std::size_t at = 0; at < known_.size(); ++at) {
      if (extent_of(known_[at]) != extent_of(before[at])) changed_.push_back(known_[at]);
    }
    return changed_;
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

  /// Series whose step is only now plain join the open alert of their night, if there is one.
  void raise(const std::string& config, const ConfigJudge& own, std::size_t onset,
             std::vector<AlertedSeries> series) {
    for (Alert* alert : alerts_of(config)) {
      if (!alert->is_live() || alert->first_run != line_.runs[onset]) continue;
      append(alert->series, series);
      sort_worst_first(alert->series);
      return;
    }
    sort_worst_first(series);
    Alert alert{.line = line_.name,
                .config = config,
                .last_good_run = own.last_good_run(series.front(), onset),
                .first_run = line_.runs[onset],
                .raised_by = line_.runs.back()};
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

}  // namespace sweepd
