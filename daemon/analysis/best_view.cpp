#include "daemon/analysis/best_view.hpp"

#include <algorithm>
#include <cmath>

#include "base/format.hpp"
#include "base/text.hpp"
#include "daemon/analysis/goal_text.hpp"
#include "results/goals/key_effects.hpp"
#include "results/goals/target_verdict.hpp"
#include "results/stats/looks.hpp"
#include "results/stats/median.hpp"

namespace sweepd {
namespace {

CellFate fate_of_cell(const ConfigRace& race, std::size_t at) {
  const RaceEntry& entry = race.cells[at].entry;
  if (at == race.standing.leader) return CellFate::kWinner;
  if (entry.is_out) return CellFate::kOut;
  if (entry.values.empty()) return CellFate::kUntried;
  if (race.standing.tied.contains(at) && entry.may_lead) return CellFate::kTied;
  const bool is_noise_known = race.standing.estimates.freedom > 0;
  return race.standing.leader && is_noise_known && !race.standing.tied.contains(at) ? CellFate::kWorse
                                                                                    : CellFate::kUnknown;
}

std::vector<RacedCellView> cell_views(const JobSpec& job, const ConfigRace& race, Better better) {
  std::vector<RacedCellView> views;
  for (std::size_t at = 0; at < job.cells.size(); ++at) {
    const RacedCell& cell = race.cells[at];
    RacedCellView view{cell_name(job.cells[at]), matrix_json(job.cells[at]), fate_of_cell(race, at)};
    if (race.standing.estimates.cells[at].launches > 0) view.value = race.standing.values[at];
    view.launches = cell.launches;
    view.reason = unless_empty(cell.why_out);
    if (!view.reason) view.reason = unless_empty(cell.suspicion);
    if (!view.reason && cell.is_beyond_range)
      view.reason = "it met the targets at the highest load, so it can take more";
    views.push_back(std::move(view));
  }
  std::ranges::stable_sort(views, {}, [better](const RacedCellView& view) {
    return std::tuple(view.state, !view.value, view.value.value_or(0) * (better == Better::kHigher ? -1 : 1));
  });
  return views;
}

/// Whether the winner's fresh launches are clearly worse than `within` allows, beside the runner-up.
bool is_belied(const BestView& view) {
  const auto second = std::find_if(view.cells.begin() + 1, view.cells.end(),
                                   [](const RacedCellView& cell) { return !cell.reason; });
  if (second == view.cells.end() || !second->value || !view.low || !view.high) return false;
  // Twice `within`, since luck has favoured the runner-up too.
  const double slack = 2 * view.within * std::abs(*second->value);
  return view.better == Better::kHigher ? *view.high < *second->value - slack
                                        : *view.low > *second->value + slack;
}

std::string doubt_of_answers(const BestView& view, const RaceFacts& facts) {
  if (facts.settings == nullptr) return facts.has_answers ? "the cells' answers have not been compared" : "";
  for (const UnlikeSetting& one : *facts.settings) {
    if (one.config == view.config && one.cell == view.cells.front().cell)
      return "its answers could not be compared with those of " + one.why;
  }
  return "";
}

std::string why_open(const JobSpec& job, const Race& race, const ConfigRace& own, const RaceFacts& facts) {
  if (own.standing.next.empty()) return "the host spoilt the launches of some cells";
  if (!race.has_reached_limit()) {
    const auto untried = static_cast<std::size_t>(std::ranges::count(own.cells, 0U, &RacedCell::launches));
    return facts.why_stopped +
           (untried == 0 ? "" : formatted(", with {} untried", count_of(untried, "cell")));
  }
  for (const std::size_t at : own.standing.next) {
    if (!own.cells[at].suspicion.empty())
      return formatted("{} may be better, but {}; raise 'repeat' to tell", cell_name(job.cells[at]),
                       own.cells[at].suspicion);
  }
  if (own.standing.leader && !own.cells[*own.standing.leader].entry.is_known_to_meet_targets)
    return "its launches cannot tell whether it meets the targets; raise 'repeat', or move the targets";
  return "its rounds were too few for the noise; raise 'repeat' or 'within'";
}

std::string why_unsettled(const JobSpec& job, const Race& race, const BestView& view,
                          const RaceFacts& facts) {
  const ConfigRace& own = race.configs.at(view.config);
  const auto is_out = [](const RacedCell& cell) { return cell.entry.is_out; };
  if (std::ranges::all_of(own.cells, is_out)) return "every cell is out";
  if (!own.standing.is_settled) return why_open(job, race, own, facts);
  const auto beyond = std::ranges::find_if(
      own.cells, [](const RacedCell& cell) { return cell.is_beyond_range && !cell.entry.is_out; });
  if (beyond != own.cells.end())
    return formatted("{} meets the targets at the highest load; raise 'to'",
                     cell_name(job.cells[static_cast<std::size_t>(beyond - own.cells.begin())]));
  const RacedCell& winner = own.cells[own.standing.leader.value()];
  if (std::ssize(winner.fresh_values) + winner.failures < facts.fresh_launches)
    return facts.why_stopped + " before the winner had its fresh launches";
  if (is_belied(view))
    return "its fresh launches were worse than those that picked it, as when the host drifts";
  return doubt_of_answers(view, facts);
}

void add_winner(BestView& view, const JobSpec& job, const ConfigRace& race) {
  const RacedCell& winner = race.cells[race.standing.leader.value()];
  view.winner = view.cells.front().matrix;
  for (const RacedCellView& cell : view.cells) {
    if (cell.state == CellFate::kTied) view.tied.push_back(cell.matrix);
  }
  for (const KeyEffect& effect : effects_of_keys(job, race))
    view.keys.push_back({effect.key, effect.mattered, effect.loss, effect.puts_cells_out});
  if (winner.fresh_values.empty() || winner.is_beyond_range) return;
  view.value = median_of(winner.fresh_values);
  if (winner.fresh_values.size() < 2) return;
  const Interval interval = interval_of_typical(winner.fresh_values, kErrorRate);
  view.low = interval.low;
  view.high = interval.high;
}

}  // namespace

BestView best_view(const RunSpec& spec, const JobSpec& job, const Race& race, const std::string& config,
                   const RaceFacts& facts) {
  const RaceSpec& rules = job.best.value();
  const ConfigRace& own = race.configs.at(config);
  BestView view{config,           job.name,     rules.metric,           race.kind.unit,
                race.kind.better, rules.within, unless_empty(rules.per)};
  view.cells = cell_views(job, own, view.better);
  for (const RacedCell& cell : own.cells) view.launches += cell.launches;
  if (own.standing.leader) add_winner(view, job, own);
  view.why_unsettled = unless_empty(why_unsettled(job, race, view, facts));
  view.is_settled = !view.why_unsettled;
  view.summary = sentence_of_best(view, !spec.has_one_config());
  return view;
}

}  // namespace sweepd
