// Prints a JSON line for each model of a year of nightlies.
#include <cstdio>

#include "base/json.hpp"
#include "tests/support/simulated_nights.hpp"

namespace {

using namespace sweepd;

constexpr int kYears = 5;
constexpr int kNightsOfYear = 365;

Json quiet_years(const NightsModel& model) {
  double alerts = 0;
  double confirmed = 0;
  for (int year = 0; year < kYears; ++year) {
    SimulatedNights nights(model, year + 1);
    for (int night = 0; night < kNightsOfYear; ++night) {
      for (const SimulatedNights::News& news : nights.pass_night()) {
        if (!news.is_new_alert) continue;
        alerts += 1;
        confirmed += nights.confirms_by_luck(news.benchmarks.size()) ? 1 : 0;
      }
    }
  }
  return {{"false_alerts", alerts / kYears}, {"confirmed", confirmed / kYears}};
}

/// From the tenth night on, one benchmark after another becomes 6% slower, one every third night.
double percent_flagged(const NightsModel& model) {
  double steps = 0;
  double flagged = 0;
  for (int year = 0; year < kYears; ++year) {
    SimulatedNights nights(model, year + 101);
    for (int night = 0; night < 10; ++night) nights.pass_night();
    for (std::size_t slowed = 0; slowed < (kNightsOfYear - 10) / 3; ++slowed) {
      nights.truths[slowed] = 1.06;
      bool is_flagged = false;
      for (int night = 0; night < 3; ++night) {
        for (const SimulatedNights::News& news : nights.pass_night())
          is_flagged |= night < 2 && std::ranges::count(news.benchmarks, slowed) > 0;
      }
      steps += 1;
      flagged += is_flagged ? 1 : 0;
    }
  }
  return 100 * flagged / steps;
}

}  // namespace

int main() try {
  const std::vector<std::pair<const char*, NightsModel>> models{
      {"no outliers", {}},
      {"0.1% of values are 25% slow", {0.001}},
      {"1% of values are 25% slow", {0.01}},
      {"5% of values are 25% slow", {0.05}},
      {"1% of values are 5% to 30% slow", {0.01, 0.05, 0.3}},
      {"5% of values are 5% to 30% slow", {0.05, 0.05, 0.3}},
      {"5% of whole nights are 25% slow", {0.05, 0.25, 0.25, true}}};
  for (const auto& [name, model] : models) {
    Json row = quiet_years(model);
    row.update({{"model", name}, {"flagged", percent_flagged(model)}});
    std::puts(dump_json(row).c_str());
    std::fflush(stdout);
  }
  return 0;
} catch (const std::exception&) {
  return 1;
}
