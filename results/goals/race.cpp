#include "results/goals/race.hpp"

#include <algorithm>
#include <utility>

#include "base/format.hpp"
#include "base/text.hpp"
#include "results/goals/target_verdict.hpp"
#include "results/series/units.hpp"

namespace sweepd {
namespace {

constexpr int kFailuresUntilOut = 2;
/// Unless `repeat` says otherwise.
constexpr int kMostRoundsOfRace = 50;

}  // namespace

Race::Race(const RunSpec& spec, const JobSpec& job, const std::vector<RaceLaunch>& launches,
           const WrongCells& wrong)
    : spec_(spec), job_(job), rules_(job.best.value()) {
  for (const Config& config : spec.configs) configs[config.name].cells.resize(job.cells.size());
  choose_kind(launches);
  for (const RaceLaunch& launch : launches) enter(launch);
  for (const Config& config : spec.configs) judge_config(config.name, wrong);
}

void Race::judge_config(const std::string& config, const WrongCells& wrong) {
  ConfigRace& race = configs.at(config);
  std::vector<RaceEntry> entries;
  for (RacedCell& cell : race.cells) {
    if (cell.failures < kFailuresUntilOut) cell.why_out.clear();
    if (cell.why_out.empty() && !job_.capacity) judge_targets(cell);
    const auto differing =
        wrong.empty() ? wrong.end() : wrong.find({config, cell_name(job_.cells[entries.size()])});
    if (differing != wrong.end() && cell.why_out.empty()) judge_answers(differing->second, race, cell);
    cell.entry.is_out = !cell.why_out.empty();
    cell.entry.may_lead = cell.suspicion.empty();
    cell.entry.is_given_up = cell.spoilt >= kFailuresUntilOut;
    entries.push_back(cell.entry);
  }
  race.standing =
      judge_race(entries, {kind.better, rules_.within, static_cast<std::size_t>(rules_.least_rounds)});
  for (const std::size_t at : std::set(race.standing.next))
    race.standing.next.insert(race.cells[at].references.begin(), race.cells[at].references.end());
}

// Unseeded answers differ from those of any other launch, which one launch of each cell cannot show.
void Race::judge_answers(const WrongCell& wrong, const ConfigRace& race, RacedCell& cell) const {
  for (std::size_t at = 0; at < job_.cells.size() && !wrong.unproven_against.empty(); ++at) {
    const RacedCell& other = race.cells[at];
    const bool can_run = other.failures < kFailuresUntilOut && other.spoilt < kFailuresUntilOut;
    if (can_run && is_listed(wrong.unproven_against, cell_name(job_.cells[at])))
      cell.references.push_back(at);
  }
  if (cell.references.empty()) {
    cell.why_out = "its answers differ from those of " + wrong.why;
  } else {
    cell.suspicion = "its answers seem to differ from those of " + wrong.why;
  }
}

void Race::choose_kind(const std::vector<RaceLaunch>& launches) {
  bool is_first = true;
  for (const RaceLaunch& launch : launches) {
    if (!launch.goals.figure) continue;
    if (std::exchange(is_first, false)) kind = *launch.goals.figure;
    kind.benchmarks = std::max(kind.benchmarks, launch.goals.figure->benchmarks);
  }
}

std::optional<double> Race::value_of(const RaceLaunch& launch, std::string& failure) const {
  const GoalRecord& goals = launch.goals;
  if (goals.search && goals.search->state == SearchState::kLowestMisses) {
    failure = "it misses the targets even at the lowest load: " + goals.search->probes.back().miss;
    return std::nullopt;
  }
  if (goals.search && goals.search->state != SearchState::kOpen) return goals.search->load;
  if (!goals.figure) return std::nullopt;
  const Unit given = parse_unit(goals.figure->unit);
  const Unit wanted = parse_unit(kind.unit);
  if (goals.figure->benchmarks < kind.benchmarks) {
    failure = formatted("it gave {} of the {} benchmarks", goals.figure->benchmarks, kind.benchmarks);
  } else if (given.dimension != wanted.dimension) {
    failure = formatted("it gave its figure in '{}', and not in '{}'", goals.figure->unit, kind.unit);
  } else {
    return Conversion(given, wanted)(goals.figure->value);
  }
  return std::nullopt;
}

void Race::enter(const RaceLaunch& launch) {
  const PlannedTask& task = launch.task;
  ConfigRace& race = configs.at(task.config);
  RacedCell& cell = race.cells.at(task.cell);
  last_round_ = std::max(last_round_, task.round);
  if (task.is_fresh) {
    ++cell.fresh_tasks;
  } else {
    ++race.picking_tasks;
    picking_rounds_.insert(task.round);
  }

  std::string unusable;
  std::optional<double> value = value_of(launch, unusable);
  // A launch that a retry has mended is not held against its cell.
  const int failures = unusable.empty() ? (value ? 0 : launch.failures) : 1;
  cell.failures += failures;
  if (failures > 0) cell.why_out = unusable.empty() ? "it failed twice: " + launch.failure : unusable;
  cell.is_broken = cell.failures >= kFailuresUntilOut && !launch.goals.search;
  if (value || failures > 0) cell.launches += std::max<std::size_t>(launch.goals.launches(), failures);
  if (!value) {
    cell.spoilt += failures == 0 ? 1 : 0;
    return;
  }
  if (!rules_.per.empty()) *value /= parse_number(job_.cells[task.cell].find(rules_.per)->text).value();
  (task.is_fresh ? cell.fresh_values : cell.entry.values).push_back(*value);
  cell.of_targets.push_back(launch.goals.values);
  cell.is_beyond_range |= launch.goals.is_search_in(SearchState::kHighestMeets);
}

void Race::judge_targets(RacedCell& cell) const {
  // Small, as a cell is judged again after each of its launches.
  constexpr TargetRisks kRisks{0.02, 0.02};
  for (std::size_t at = 0; at < job_.targets.size(); ++at) {
    const Target& target = job_.targets[at];
    const TargetVerdict verdict = judge_target(job_.targets, at, cell.of_targets, kRisks);
    if (!verdict.value) continue;
    if (!target.is_met_by(*verdict.value))
      cell.suspicion = "it seems to miss its target for " + target.metric;
    cell.entry.is_known_to_meet_targets &= verdict.state == TargetState::kMet;
    if (verdict.state != TargetState::kMissed || !cell.why_out.empty()) continue;
    cell.why_out = "it misses a target: " + target.shown_miss(*verdict.value);
  }
}

std::set<std::size_t> Race::contenders() const {
  std::set<std::size_t> cells;
  for (const auto& [config, race] : configs)
    cells.insert(race.standing.next.begin(), race.standing.next.end());
  return cells;
}

std::set<std::size_t> Race::in_the_running() const {
  std::set<std::size_t> cells;
  for (const auto& [config, race] : configs) {
    cells.insert(race.standing.rivals.begin(), race.standing.rivals.end());
    cells.insert(race.standing.next.begin(), race.standing.next.end());
    if (race.standing.leader) cells.insert(*race.standing.leader);
  }
  return cells;
}

bool Race::has_reached_limit() const {
  const std::size_t more = contenders().size();
  const auto is_spent = [&](const auto& entry) {
    return entry.second.picking_tasks + more > rules_.most_launches(job_.cells.size());
  };
  return std::ssize(picking_rounds_) >= (rules_.most_rounds > 0 ? rules_.most_rounds : kMostRoundsOfRace) ||
         std::ranges::any_of(configs, is_spent);
}

std::vector<PlannedTask> Race::round_of(const std::set<std::size_t>& cells, int round) const {
  std::map<std::string, std::set<std::size_t>> by_config;
  for (const auto& [config, race] : configs) {
    for (const std::size_t at : cells) {
      const RacedCell& cell = race.cells[at];
      if (cell.failures < kFailuresUntilOut && !cell.entry.is_given_up) by_config[config].insert(at);
    }
  }
  return plan_race_round(spec_, job_, round, by_config);
}

std::vector<PlannedTask> Race::next_tasks() const {
  if (const std::set<std::size_t> cells = contenders(); !cells.empty() && !has_reached_limit())
    return round_of(cells, last_round_ + 1);

  std::vector<PlannedTask> tasks;
  for (int more = 1;; ++more) {
    std::set<std::size_t> winners;
    for (const auto& [config, race] : configs) {
      if (!race.standing.leader) continue;
      const RacedCell& cell = race.cells[*race.standing.leader];
      if (!cell.entry.is_given_up && cell.fresh_tasks + more <= fresh_launches(spec_.spreads_rounds()))
        winners.insert(*race.standing.leader);
    }
    if (winners.empty()) break;
    append(tasks, round_of(winners, last_round_ + more));
  }
  for (PlannedTask& task : tasks) task.is_fresh = true;
  return tasks;
}

}  // namespace sweepd
