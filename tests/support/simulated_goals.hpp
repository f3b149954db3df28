// Races and searches of made-up launches, run by the product's own planners.
#pragma once

#include <functional>

#include "results/goals/load_search.hpp"
#include "results/goals/race.hpp"
#include "tests/support/simulated_sweep.hpp"
#include "tests/support/simulation.hpp"

namespace sweepd {

/// A sweep of one config and one job, which races that many cells by their time.
inline RunSpec race_spec(std::size_t cells) {
  RunSpec spec;
  spec.baseline = "default";
  spec.configs.push_back({.name = spec.baseline});
  JobSpec& job = spec.jobs.emplace_back(JobSpec{.name = "bench", .best = RaceSpec{.metric = "time"}});
  for (std::size_t at = 0; at < cells; ++at)
    job.cells.push_back({{{"n", std::to_string(at), std::to_string(at)}}});
  return spec;
}

/// A launch with that time. One that is not a number has failed.
inline RaceLaunch timed_launch(const PlannedTask& task, double time) {
  if (std::isnan(time)) return {task, {}, 1, "out of memory"};
  return {task, {.figure = RaceFigure{time, "s", Better::kLower}}};
}

inline Race run_race(const RunSpec& spec, const std::function<RaceLaunch(const PlannedTask&)>& launch) {
  std::vector<RaceLaunch> launches;
  for (std::vector<PlannedTask> tasks = plan_next_batch(spec, {});;) {
    for (const PlannedTask& task : tasks) launches.push_back(launch(task));
    Race race(spec, spec.jobs.front(), launches, {});
    tasks = race.next_tasks();
    if (tasks.empty()) return race;
  }
}

inline std::size_t launches_of(const ConfigRace& race) {
  std::size_t launches = 0;
  for (const RacedCell& cell : race.cells) launches += cell.launches;
  return launches;
}

/// In percent of the races, but for the mean of their launches.
struct RaceTally {
  double within = 0;
  double settled = 0;
  double settled_wrong = 0;
  double launches = 0;
};

/// `draw_times` gives each race the true times of its cells.
inline RaceTally simulate_races(const std::function<std::vector<double>(Noise&)>& draw_times, double spread,
                                double slow, int races) {
  RaceTally tally;
  for (int seed = 0; seed < races; ++seed) {
    Noise noise(static_cast<std::uint64_t>(seed));
    const std::vector<double> times = draw_times(noise);
    const RunSpec spec = race_spec(times.size());
    const Race race = run_race(spec, [&](const PlannedTask& task) {
      return timed_launch(task, times[task.cell] * noise.factor(spread, slow));
    });
    double best = HUGE_VAL;
    for (const double time : times) best = std::fmin(best, time);
    const ConfigRace& own = race.configs.at(spec.baseline);
    const bool is_within = times[own.standing.leader.value()] <= best * 1.02;
    tally.within += is_within ? 100.0 / races : 0;
    tally.settled += own.standing.is_settled ? 100.0 / races : 0;
    tally.settled_wrong += own.standing.is_settled && !is_within ? 100.0 / races : 0;
    tally.launches += static_cast<double>(launches_of(own)) / races;
  }
  return tally;
}

/// A server's latency at some multiple of its capacity, as a multiple of its target. Nothing is a timeout.
using LatencyCurve = std::optional<double> (*)(double load);

/// A queue that is 80% busy at its capacity.
inline std::optional<double> queue_latency(double load) {
  return load < 1.25 ? std::optional(0.2 / (1 - 0.8 * load)) : std::nullopt;
}
inline std::optional<double> linear_latency(double load) { return load; }
inline std::optional<double> cliff_latency(double load) {
  return load <= 1 ? std::optional(0.5) : std::nullopt;
}

inline LoadSearch run_load_search(LoadSearch search, const CapacitySpec& range,
                                  const std::function<std::optional<double>(double)>& latency_at) {
  const std::vector<Target> targets{{"latency", true, 1, "s"}};
  while (search.state == SearchState::kOpen) {
    const std::optional<double> latency = latency_at(search.load);
    advance_load_search(
        search, range, targets,
        {.load = search.load, .miss = latency.value_or(2) <= 1 ? "" : "missed", .values = {latency}});
  }
  return search;
}

struct ServerPair {
  LatencyCurve curve = queue_latency;
  double spread = 0.02;
  double ratio = 1;  ///< Of the second server's capacity to the first's.
  /// Whether the noise is in what the server can take during a launch. If not, it is in the latency.
  bool is_noise_in_speed = true;
};

/// In percent of the sweeps, but for the mean of one config's launches.
struct CapacityTally {
  double alarms = 0;
  double regressed = 0;
  double launches = 0;
};

/// With the rounds of a gate.
inline CapacityTally simulate_capacities(const ServerPair& servers, int sweeps) {
  const CapacitySpec range{"rate", 1, 256};
  CapacityTally tally;
  for (int number = 0; number < sweeps; ++number) {
    Noise noise(static_cast<std::uint64_t>(number));
    const std::uint64_t seed = noise.below(1'000'000);
    const double capacity = 5 * std::pow(20, noise.uniform());
    std::vector<std::tuple<std::size_t, int, LoadSearch>> searches;
    const auto launcher = [&](std::size_t config, int round) {
      KnownCapacities known;
      for (const auto& [other, its_round, search] : searches)
        known.add(search, other == config, its_round == round);
      const double own = config == 0 ? capacity : capacity * servers.ratio;
      const LoadSearch search =
          run_load_search(begin_load_search(range, seed, round, known.guess()), range, [&](double load) {
            const double luck = noise.factor(servers.spread);
            if (servers.is_noise_in_speed) return servers.curve(load / own * luck);
            const std::optional<double> latency = servers.curve(load / own);
            return latency ? std::optional(*latency * luck) : latency;
          });
      searches.emplace_back(config, round, search);
      tally.launches += static_cast<double>(search.probes.size()) / 2 / sweeps;
      return std::vector{search.load};
    };
    const SimulatedSweep sweep({.benchmarks = 1, .unit = "", .better = Better::kHigher}, seed, launcher);
    tally.alarms += sweep.has_alarm() ? 100.0 / sweeps : 0;
    tally.regressed += sweep.rows.front().verdict == Verdict::kRegressed ? 100.0 / sweeps : 0;
  }
  return tally;
}

}  // namespace sweepd
