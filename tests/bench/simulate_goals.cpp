// Prints a JSON line for each model of a race, and of two servers' capacities. Its standard input has a JSON
// object with the times of real search spaces, in which null is a setting that fails.
#include <cstdio>
#include <iostream>

#include "base/json.hpp"
#include "tests/support/simulated_goals.hpp"

namespace sweepd {
namespace {

constexpr int kTrials = 2000;
using Space = std::function<std::vector<double>(Noise&)>;

Space spread_evenly(std::size_t cells, double width) {
  return [=](Noise& /*noise*/) {
    std::vector<double> times(cells);
    for (std::size_t at = 0; at < cells; ++at)
      times[at] = 1 + width * static_cast<double>(at) / static_cast<double>(cells - 1);
    return times;
  };
}

Space spread_at_random(std::size_t cells, double width) {
  return [=](Noise& noise) {
    std::vector<double> times(cells);
    for (double& time : times) time = 1 + width * noise.uniform();
    return times;
  };
}

Space with_close_rivals(std::size_t rivals) {
  return [=](Noise& noise) {
    std::vector<double> times(rivals + 1, 1.0201);
    times[noise.below(times.size())] = 1;
    return times;
  };
}

Space drawn_from(const Json& real) {
  std::vector<double> all;
  for (const Json& time : real) all.push_back(time.is_null() ? NAN : time.get<double>());
  return [all](Noise& noise) {
    constexpr std::size_t kCells = 200;
    std::vector<double> times = all;
    for (std::size_t at = 0; at < kCells; ++at)
      std::swap(times[at], times[at + noise.below(times.size() - at)]);
    times.resize(kCells);
    return times;
  };
}

void print_races(const std::string& name, const Space& space, double spread = 0.02) {
  for (const double slow : {0.0, 0.03}) {
    const RaceTally tally = simulate_races(space, spread, slow, kTrials);
    std::puts(dump_json({{"race", name},
                         {"noise", spread},
                         {"slow", slow},
                         {"within", tally.within},
                         {"settled", tally.settled},
                         {"settled_wrong", tally.settled_wrong},
                         {"launches", tally.launches}})
                  .c_str());
  }
}

void print_capacities(const char* name, LatencyCurve curve, bool is_noise_in_speed) {
  for (const auto& [spread, ratio] : {std::pair(0.02, 1.0), {0.1, 1.0}, {0.02, 0.9}}) {
    const CapacityTally tally = simulate_capacities({curve, spread, ratio, is_noise_in_speed}, kTrials);
    std::puts(dump_json({{"server", name},
                         {"noise", spread},
                         {"ratio", ratio},
                         {"alarms", tally.alarms},
                         {"regressed", tally.regressed},
                         {"launches", tally.launches}})
                  .c_str());
  }
}

}  // namespace
}  // namespace sweepd

int main() try {
  using namespace sweepd;
  const Json real = Json::parse(std::cin);
  print_races("48 evenly over 30%", spread_evenly(48, 0.3));
  print_races("48 at random over 30%", spread_at_random(48, 0.3));
  for (const auto& space : real.items()) print_races("200 of " + space.key(), drawn_from(space.value()));
  print_races("19 close rivals", with_close_rivals(19));
  print_races("47 close rivals", with_close_rivals(47));
  print_races("3 close rivals", with_close_rivals(3));
  print_races("1 close rival", with_close_rivals(1));
  print_races("1 close rival", with_close_rivals(1), 0.05);
  print_capacities("queue", queue_latency, true);
  print_capacities("queue, noisy latency", queue_latency, false);
  print_capacities("linear", linear_latency, true);
  print_capacities("cliff", cliff_latency, true);
  return 0;
} catch (const std::exception&) {
  return 1;
}
