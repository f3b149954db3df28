#include "results/answers/judge/score_trial.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <unordered_map>

#include "results/stats/distributions.hpp"

namespace sweepd {
namespace {

constexpr std::size_t kAbsent = SIZE_MAX;
/// For a test that has every launch twice over, further ones add nothing.
constexpr std::size_t kMostLaunchesForResponses = 8;

double average_of(std::span<const double> values) {
  // From the first, so that equal values give exactly that value.
  double rest = 0;
  for (const double value : values) rest += value - values.front();
  return values.front() + rest / static_cast<double>(values.size());
}

double variance_of(std::span<const double> values) {
  const double mean = average_of(values);
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  return squares / static_cast<double>(std::max<std::size_t>(values.size() - 1, 1));
}

double chance_of_normal(double deviations) { return std::erfc(std::abs(deviations) / std::sqrt(2.0)); }

/// `places` has one question's place in each launch.
bool hashes_vary(const AnswerLaunches& launches, const std::vector<std::size_t>& places,
                 std::vector<std::uint32_t> Questions::*column) {
  std::uint32_t seen = 0;
  for (std::size_t launch = 0; launch < launches.size(); ++launch) {
    const std::vector<std::uint32_t>& hashes = launches[launch]->questions.*column;
    if (hashes.empty()) continue;
    if (seen != 0 && seen != hashes[places[launch]]) return true;
    seen = hashes[places[launch]];
  }
  return false;
}

}  // namespace

double chance_of_signs(const std::vector<double>& differences) {
  // Beyond that, the normal curve is as good.
  constexpr std::ptrdiff_t kMostExact = 400;
  // The sizes are rounded to so many steps, which keeps exact the means of up to six launches.
  constexpr double kSteps = 60;
  double largest = 0;
  double sum = 0;
  double squares = 0;
  for (const double difference : differences) {
    largest = std::max(largest, std::abs(difference));
    sum += difference;
    squares += difference * difference;
  }
  if (largest == 0) return 1;
  if (std::ssize(differences) - std::ranges::count(differences, 0) > kMostExact)
    return chance_of_normal(sum / std::sqrt(squares));

  std::vector<long> steps;
  long divisor = 0;
  for (const double difference : differences) {
    if (const long step = std::lround(kSteps * difference / largest); step != 0) {
      steps.push_back(step);
      divisor = std::gcd(divisor, step);
    }
  }
  if (divisor == 0) return 1;
  std::vector<double> chances{1};  // Of each sum of the sizes that have a plus.
  std::array<std::size_t, 2> by_sign{};
  for (const long step : steps) {
    const auto size = static_cast<std::size_t>(std::abs(step) / divisor);
    by_sign.at(step > 0 ? 1 : 0) += size;
    chances.resize(chances.size() + size);
    for (std::size_t at = chances.size(); at-- > 0;)
      chances[at] = (chances[at] + (at >= size ? chances[at - size] : 0)) / 2;
  }
  chances.resize(std::ranges::min(by_sign) + 1);
  return std::min(1.0, 2 * std::accumulate(chances.begin(), chances.end(), 0.0));
}

ScoreTrial::ScoreTrial(const AnswerLaunches& baseline, const AnswerLaunches& config)
    : all_(baseline), baseline_launches_(baseline.size()) {
  append(all_, config);
  change_.better = baseline.front()->better;
  const bool has_questions =
      std::ranges::none_of(all_, [](const Answer* one) { return one->questions.ids.empty(); });
  const std::vector<Places> questions = has_questions ? pair_questions() : std::vector<Places>();
  paired = questions.size();
  if (questions.empty()) {
    take_totals();
  } else {
    take_questions(questions);
    count_equal_responses(questions);
  }
  change_.baseline_value = average_of(means_of(false));
  change_.value = average_of(means_of(true));
  if (!error_) return;
  const double margin = normal_bound(kAnswerErrorRate) * *error_;
  change_.low = change_.change() - margin;
  change_.high = change_.change() + margin;
  if (are_shares_) {
    change_.low = std::max(*change_.low, -1.0);
    change_.high = std::min(*change_.high, 1.0);
  }
  if (is_paired()) {
    change_.p = chance_of_signs(differences_);
  } else {
    change_.p = change_.change() == 0 ? 1 : chance_of_normal(change_.change() / *error_);
  }
}

std::span<const double> ScoreTrial::means_of(bool of_config) const {
  return of_config ? std::span(means_).subspan(baseline_launches_)
                   : std::span(means_).first(baseline_launches_);
}

std::vector<ScoreTrial::Places> ScoreTrial::pair_questions() {
  std::unordered_map<std::string_view, std::size_t> rows;
  std::vector<Places> questions;
  for (std::size_t launch = 0; launch < all_.size(); ++launch) {
    const Strings& ids = all_[launch]->questions.ids;
    for (std::size_t at = 0; at < ids.size(); ++at) {
      const auto [row, is_new] = rows.try_emplace(ids[at], questions.size());
      if (is_new) questions.emplace_back(all_.size(), kAbsent);
      questions[row->second][launch] = at;
    }
  }
  std::erase_if(questions, [&](const Places& places) {
    const auto border = places.begin() + static_cast<std::ptrdiff_t>(baseline_launches_);
    const auto from_baseline = std::count(places.begin(), border, kAbsent);
    const auto from_config = std::count(border, places.end(), kAbsent);
    if (from_baseline == 0 && from_config == places.end() - border) {
      ++lacking;
    } else if (from_config == 0 && from_baseline == border - places.begin()) {
      ++added;
    } else if (from_baseline + from_config > 0) {
      ++fitful;
    } else if (hashes_vary(all_, places, &Questions::docs)) {
      ++other_docs;
    } else {
      other_prompts += hashes_vary(all_, places, &Questions::prompts) ? 1 : 0;
      return false;
    }
    return true;
  });
  return questions;
}

void ScoreTrial::take_questions(const std::vector<Places>& questions) {
  const auto count = static_cast<double>(questions.size());
  means_.resize(all_.size());
  are_shares_ = true;
  std::vector<double> values(all_.size());
  const std::array sides{std::span<const double>(values).first(baseline_launches_),
                         std::span<const double>(values).subspan(baseline_launches_)};
  std::array<double, 2> noise_of_questions{};
  double variance = 0;
  for (const Places& places : questions) {
    for (std::size_t launch = 0; launch < all_.size(); ++launch) {
      values[launch] = all_[launch]->questions.values[places[launch]];
      means_[launch] += values[launch];
      are_shares_ &= values[launch] >= 0 && values[launch] <= 1;
    }
    double difference = average_of(sides[1]) - average_of(sides[0]);
    if (std::abs(difference) < 1e-12 * std::abs(average_of(sides[0]))) difference = 0;
    differences_.push_back(difference);
    const double gain = change_.better == Better::kLower ? -difference : difference;
    lost += gain < 0 ? 1 : 0;
    gained += gain > 0 ? 1 : 0;
    variance += std::pow(difference / count, 2);
    unit_ += variance_of(values) / (count * count);
    for (const std::size_t side : {0, 1})
      noise_of_questions.at(side) += variance_of(sides.at(side)) / (count * count);
  }
  for (double& mean : means_) mean /= count;
  // What moves all questions of a launch together, as a bad start of a server does.
  for (const std::size_t side : {0, 1}) {
    const std::span<const double> means = means_of(side == 1);
    variance +=
        std::max(variance_of(means) - noise_of_questions.at(side), 0.0) / static_cast<double>(means.size());
  }
  error_ = std::sqrt(variance);
  unit_ = std::sqrt(unit_);
}

void ScoreTrial::count_equal_responses(const std::vector<Places>& questions) {
  if (std::ranges::any_of(all_, [](const Answer* one) { return one->questions.responses.empty(); })) return;
  for (std::size_t one = 0; one < std::min(baseline_launches_, kMostLaunchesForResponses); ++one) {
    for (std::size_t other = one + 1;
         other < std::min(all_.size(), baseline_launches_ + kMostLaunchesForResponses); ++other) {
      const auto equal = static_cast<std::size_t>(std::ranges::count_if(questions, [&](const Places& places) {
        return all_[one]->questions.responses[places[one]] == all_[other]->questions.responses[places[other]];
      }));
      auto& range = other < baseline_launches_ ? equal_within : equal_across;
      range = {std::min(range.first, equal), std::max(range.second, equal)};
    }
  }
}

// Further launches ask the same questions, so they do not shrink the questions' share of the error.
void ScoreTrial::take_totals() {
  // A round score gives a count that is far too low, and so an error that would let any loss pass.
  constexpr std::size_t kFewestInferred = 100;
  constexpr std::size_t kMostInferred = 1'000'000;
  std::size_t count = 1;
  for (const Answer* one : all_) {
    means_.push_back(one->total.value);
    const std::size_t common = one->total.is_count_least ? std::lcm(count, one->total.count) : 0;
    count = std::max({count, one->total.count, common <= kMostInferred ? common : 0});
  }
  unit_ = std::sqrt(variance_of(means_));
  const auto lacks_error = [&](const Answer* one) {
    return !one->total.spread || (one->total.is_count_least && count < kFewestInferred);
  };
  if (std::ranges::any_of(all_, lacks_error)) return;
  double variance = 0;
  double pooled = 0;
  for (std::size_t launch = 0; launch < all_.size(); ++launch) {
    const std::span<const double> side = means_of(launch >= baseline_launches_);
    const auto launches = static_cast<double>(side.size());
    const double own = std::pow(*all_[launch]->total.spread, 2) / static_cast<double>(count);
    variance += (own + variance_of(side) / launches) / launches;
    pooled += own / static_cast<double>(all_.size());
  }
  error_ = std::sqrt(variance);
  unit_ = std::sqrt(pooled + unit_ * unit_);
}

bool ScoreTrial::shows_loss(double risk_of_questions, double risk_of_both) const {
  return error_ && change_.p <= risk_of_questions && change_.loss() > normal_bound(risk_of_both) * *error_;
}

double ScoreTrial::size_in_deal(const Deal& deal) const {
  const std::size_t launches = deal.config.size();
  const auto mean_at = [&](std::size_t place) {
    return means_[place < launches ? place : baseline_launches_ + place - launches];
  };
  double sum = 0;
  for (std::size_t at = 0; at < launches; ++at) sum += mean_at(deal.config[at]) - mean_at(deal.baseline[at]);
  return unit_ == 0 ? 0 : std::abs(sum) / unit_;
}

std::size_t ScoreTrial::collapses(double tolerance) const {
  constexpr double kShareOfScore = 0.2;
  constexpr double kErrors = 6;
  const auto [least, most] = std::ranges::minmax(means_of(false));
  const ScoreTotal& total = all_.front()->total;
  const double noise =
      total.spread.value_or(0) / std::sqrt(static_cast<double>(std::max<std::size_t>(total.count, 1)));
  const double limit = std::max({std::max(kShareOfScore, tolerance) * std::abs(change_.baseline_value),
                                 kErrors * noise, 3 * (most - least)});
  return static_cast<std::size_t>(
      std::ranges::count_if(means_of(true), [&, low = least, high = most](double mean) {
        return (change_.better == Better::kLower ? mean - high : low - mean) > limit;
      }));
}

}  // namespace sweepd
