// One config's series over the nights of a line: which have stepped, vanished or recovered.
#pragma once

#include <cmath>

#include "base/text.hpp"
#include "db/run_store.hpp"
#include "db/sample_reader.hpp"
#include "results/alert.hpp"
#include "results/identity/stable_names.hpp"
#include "results/measurement.hpp"
#include "results/stats/cards.hpp"
#include "results/stats/levels.hpp"

namespace sweepd {

/// A logarithm that goes on rising through zero.
constexpr double kTiniest = 1e-12;
constexpr double kBelowZero = -60;
inline double height_of(double value) {
  return value >= 0 ? std::log(std::max(value, kTiniest)) : kBelowZero - std::log(std::max(-value, kTiniest));
}
inline double value_at(double height) {
  if (height > std::log(kTiniest) + 1e-6) return std::exp(height);
  return height > std::log(kTiniest) - 1 ? 0 : -std::exp(kBelowZero - height);
}

/// One config on each night, or null where it did not run.
using Nights = std::vector<const ConfigFigures*>;

class ConfigJudge {
 public:
  ConfigJudge(const std::vector<RunRow>& runs, const Nights& nights, const std::vector<Series>& series,
              std::vector<Alert*> alerts)
      : runs_(runs), nights_(nights), series_(series), alerts_(std::move(alerts)) {
    for (std::size_t night = 0; night < nights.size(); ++night) {
      if (nights[night] == nullptr) continue;
      for (const Figure& figure : nights[night]->figures) {
        Course& course = heights_[figure.series];
        course.costs.resize(nights.size(), NAN);
        course.costs[night] = height_of(figure.median);
        if (!figure.gpus->empty() || slots_.contains(figure.series)) {
          slots_[figure.series].resize(nights.size());
          slots_[figure.series][night] = figure.gpus->empty() ? nullptr : figure.gpus;
        }
        if (night + 1 == nights.size() && figure.error >= 0) course.error = figure.error;
      }
    }
    note_episodes();
  }

  /// Adds to the courses of all configs. A metric whose direction is unknown has one for each way.
  void add_courses(std::vector<Course>& courses) {
    for (const auto& [index, heights] : heights_) {
      for (const int sign : {1, -1}) {
        if (std::isnan(heights.costs.back()) ||
            series_[index].better == (sign > 0 ? Better::kHigher : Better::kLower))
          continue;
        course_of_[{index, sign}] = courses.size();
        for (double& cost : courses.emplace_back(on_tonights_cards(index, heights)).costs) cost *= sign;
      }
    }
  }

  /// Returns the series that have recovered.
  std::set<std::size_t> find_recoveries(const Levels& levels) {
    std::set<std::size_t> recovered;
    for (const auto& [alert, at, index] : alerted_) {
      AlertedSeries& one = alert->series[at];
      if (!alert->is_live() || one.recovered_in || std::isnan(heights_.at(index).costs.back())) continue;
      const double step = one.value ? height_of(*one.value) - height_of(one.level) : 0;
      const int sign = step > 0 ? 1 : -1;
      const auto course = course_of_.find({index, sign});
      if (one.value && (course == course_of_.end() ||
                        !levels.has_recovered(course->second, sign * height_of(one.level), sign * step)))
        continue;
      if (one.value && std::abs(step) < 2 * kSpreadOfCards && slots_.contains(index) &&
          !are_alike(slots_.at(index).back(), slots_.at(index)[night_of(alert->first_run)]))
        continue;
      one.recovered_in = runs_.back().id;
      if (one.value) recovered.insert(index);
    }
    return recovered;
  }

  /// Each onset is shared by as many series as can have it, and with the alerts that are open.
  void find_steps(const Levels& levels, const std::set<std::size_t>& recovered,
                  std::map<std::size_t, std::vector<AlertedSeries>>& found) const {
    std::vector<std::pair<std::pair<std::size_t, int>, LevelStep>> steps;
    std::map<std::size_t, std::size_t> votes;
    for (const auto& [key, course] : course_of_) {
      const auto step = recovered.contains(key.first) ? std::nullopt : levels.step_in(course);
      if (!step) continue;
      steps.emplace_back(key, *step);
      for (const std::size_t onset : step->onsets) ++votes[onset];
    }
    for (const Alert* alert : alerts_)
      votes[night_of(alert->first_run)] += alert->is_live() ? alert->series.size() : 0;
    for (const auto& [key, step] : steps) {
      const std::size_t onset =
          *std::max_element(step.onsets.begin(), step.onsets.end(),
                            [&](std::size_t a, std::size_t b) { return votes[a] < votes[b]; });
      if (!latest_step_.contains(key.first) || latest_step_.at(key.first) < onset)
        found[onset].push_back(
            alerted(key.first, key.second * step.level, key.second * (step.level + step.size)));
    }
  }

  /// It had a value on the last few nights on which its job ran, and its job has run again.
  void find_vanished(std::map<std::size_t, std::vector<AlertedSeries>>& found) const {
    constexpr std::size_t kSteadyNights = 3;
    const std::size_t tonight = nights_.size() - 1;
    for (const auto& [index, heights] : heights_) {
      const std::size_t place = series_[index].place;
      if (!std::isnan(heights.costs.back()) || !nights_.back()->places.contains(place) ||
          is_alerted_since(index, tonight))
        continue;
      std::vector<double> earlier;
      for (std::size_t night = tonight; night-- > 0 && earlier.size() < kSteadyNights;) {
        const bool was_new =
            std::all_of(heights.costs.begin(), heights.costs.begin() + static_cast<std::ptrdiff_t>(night) + 1,
                        [](double one) { return std::isnan(one); });
        if (!was_new && nights_[night] != nullptr && nights_[night]->places.contains(place))
          earlier.push_back(heights.costs[night]);
      }
      if (earlier.empty() || std::isnan(earlier.front()) || (has_gap(earlier) && !was_ever_alerted(index)) ||
          is_replaced_by_results(index))
        continue;
      found[tonight].push_back(alerted(index, earlier.front(), std::nullopt));
    }
  }

  /// The last before `onset` on which the series had a value. A night on other cards may have hidden the
  /// step.
  [[nodiscard]] RunId last_good_run(const AlertedSeries& one, std::size_t onset) const {
    const std::size_t index = by_name_.at(exact_key(one));
    const std::vector<double> heights =
        (one.value ? on_tonights_cards(index, heights_.at(index)) : heights_.at(index)).costs;
    while (--onset > 0 && std::isnan(heights[onset])) continue;
    return runs_[onset].id;
  }

 private:
  /// Only the nights on the same GPU slot or, while those are few, all of them with the cards' spread as
  /// noise.
  [[nodiscard]] Course on_tonights_cards(std::size_t index, Course all) const {
    constexpr std::ptrdiff_t kEnoughNights = 4;
    if (!slots_.contains(index)) return all;
    const std::vector<const std::string*>& slots = slots_.at(index);
    Course same = all;
    for (std::size_t night = 0; night < slots.size(); ++night) {
      if (!are_alike(slots[night], slots.back())) same.costs[night] = NAN;
    }
    const auto nights = [](const Course& course) {
      return std::count_if(course.costs.begin(), course.costs.end(),
                           [](double one) { return !std::isnan(one); });
    };
    if (nights(same) >= std::min(kEnoughNights, nights(all))) return same;
    all.error = std::max(all.error.value_or(0), kSpreadOfCards / 4);
    return all;
  }

  static bool are_alike(const std::string* slots, const std::string* others) {
    return slots == others || (slots != nullptr && others != nullptr && are_same_cards(*slots, *others));
  }

  static bool has_gap(const std::vector<double>& heights) {
    return std::any_of(heights.begin(), heights.end(), [](double one) { return std::isnan(one); });
  }

  template <typename Named>
  static std::string exact_key(const Named& one) {
    return join({one.job, one.cell, one.benchmark, one.variant, one.metric}, "\n");
  }

  static std::string lasting_key(const Series& one) {
    return focus_key(one.job, one.cell, one.benchmark + "\n" + one.variant, one.metric);
  }

  [[nodiscard]] std::size_t night_of(RunId run) const {
    return static_cast<std::size_t>(std::partition_point(runs_.begin(), runs_.end() - 1,
                                                         [&](const RunRow& one) { return one.id < run; }) -
                                    runs_.begin());
  }

  void note_episodes() {
    std::map<std::string, std::size_t> by_key;
    for (const auto& [index, heights] : heights_) {
      by_name_[exact_key(series_[index])] = index;
      if (!alerts_.empty()) by_key[lasting_key(series_[index])] = index;
    }
    for (Alert* alert : alerts_) {
      for (std::size_t at = 0; at < alert->series.size(); ++at) {
        const AlertedSeries& one = alert->series[at];
        const auto named = by_name_.find(exact_key(one));
        if (named == by_name_.end() && !by_key.contains(one.key)) continue;
        const std::size_t index = named != by_name_.end() ? named->second : by_key.at(one.key);
        alerted_.emplace_back(alert, at, index);
        latest_alert_[index] = std::max(latest_alert_[index], night_of(alert->first_run));
        if (!one.value) continue;
        latest_step_[index] = std::max(latest_step_[index], night_of(alert->first_run));
        heights_[index].episodes.push_back(
            {night_of(alert->first_run),
             one.recovered_in ? std::optional(night_of(*one.recovered_in)) : std::nullopt,
             alert->was_confirmed});
      }
    }
  }

  [[nodiscard]] bool was_ever_alerted(std::size_t index) const { return latest_alert_.contains(index); }
  [[nodiscard]] bool is_alerted_since(std::size_t index, std::size_t night) const {
    return was_ever_alerted(index) && latest_alert_.at(index) >= night;
  }

  /// A job's own time and memory stop being main metrics once it gives results.
  [[nodiscard]] bool is_replaced_by_results(std::size_t index) const {
    const Series& one = series_[index];
    const std::vector<Figure>& figures = nights_.back()->figures;
    return is_cost_of_job(one.job, one.benchmark, one.metric) &&
           std::any_of(figures.begin(), figures.end(),
                       [&](const Figure& figure) { return series_[figure.series].place == one.place; });
  }

  [[nodiscard]] AlertedSeries alerted(std::size_t index, double level, std::optional<double> height) const {
    const Series& one = series_[index];
    return {lasting_key(one), one.job,
            one.cell,         one.matrix,
            one.benchmark,    one.variant,
            one.metric,       one.unit,
            value_at(level),  height ? std::optional(value_at(*height)) : std::nullopt};
  }

  const std::vector<RunRow>& runs_;
  Nights nights_;
  const std::vector<Series>& series_;
  std::vector<Alert*> alerts_;
  std::map<std::size_t, Course> heights_;  ///< By series, and not yet signed.
  std::map<std::size_t, std::vector<const std::string*>>
      slots_;  ///< Of each night, for the series that had any.
  std::map<std::string, std::size_t> by_name_;
  std::map<std::pair<std::size_t, int>, std::size_t> course_of_;  ///< By series and sign.
  std::vector<std::tuple<Alert*, std::size_t, std::size_t>>
      alerted_;                                      ///< An alert, a place in it, and that series.
  std::map<std::size_t, std::size_t> latest_alert_;  ///< By series: the night on which it began.
  std::map<std::size_t, std::size_t>
      latest_step_;  ///< The same, of those that are not about a missing value.
};

}  // namespace sweepd
