// Prints a JSON line for each model of a year of nightlies.
#include <cstdio>
#include <future>

#include "base/json.hpp"
#include "tests/support/simulated_nights.hpp"

namespace {

using namespace sweepd;

constexpr int kYears = 10;
constexpr int kNightsOfYear = 365;

Json quiet_years(const NightsModel& model) {
  double alerts = 0;
  double launches = 0;
  for (int year = 0; year < kYears; ++year) {
    SimulatedNights nights(model, year + 1);
    for (int night = 0; night < kNightsOfYear; ++night) nights.pass_night();
    alerts += static_cast<double>(nights.alerts().size());
    launches += static_cast<double>(nights.confirming_launches);
  }
  return {{"false_alerts", alerts / kYears}, {"more_launches", 100 * launches / (kYears * kNightsOfYear)}};
}

/// From the tenth night on, one benchmark after another becomes slower by that factor. In percent, those that
/// are alerts by so many nights.
double percent_alerted(const NightsModel& model, double factor, int within) {
  constexpr int kNightsOfEach = 4;
  double steps = 0;
  double alerted = 0;
  for (int year = 0; year < kYears; ++year) {
    SimulatedNights nights(model, year + 101);
    for (int night = 0; night < 10; ++night) nights.pass_night();
    for (std::size_t slowed = 0; slowed < (kNightsOfYear - 10) / kNightsOfEach; ++slowed) {
      nights.truths[slowed] = factor;
      for (int night = 1; night <= kNightsOfEach; ++night) {
        nights.pass_night();
        alerted += night == within && nights.is_alerted(slowed) ? 1 : 0;
      }
      steps += 1;
    }
  }
  return 100 * alerted / steps;
}

Json row_of(const char* name, NightsModel model) {
  Json row{{"model", name}};
  for (const bool can_confirm : {true, false}) {
    model.can_confirm = can_confirm;
    Json& part = row[can_confirm ? "confirmed" : "unconfirmed"] = quiet_years(model);
    part["six_percent"] = percent_alerted(model, 1.06, can_confirm ? 1 : 4);
    if (!can_confirm) part["doubling"] = percent_alerted(model, 2, 2);
  }
  return row;
}

}  // namespace

int main() try {
  const std::vector<std::pair<const char*, NightsModel>> models{
      {"no outliers", {}},
      {"0.1% of values are 25% slow", {0.001}},
      {"5% of values are 25% slow", {0.05}},
      {"1% of values are 5% to 30% slow", {0.01, 0.05, 0.3}},
      {"5% of whole nights are 25% slow", {0.05, 0.25, 0.25, true}}};
  std::vector<std::future<Json>> rows;
  rows.reserve(models.size());
  for (const auto& [name, model] : models)
    rows.push_back(std::async(std::launch::async, row_of, name, model));
  for (std::future<Json>& row : rows) std::puts(dump_json(row.get()).c_str());
  return 0;
} catch (const std::exception&) {
  return 1;
}
