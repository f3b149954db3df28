#include "results/goals/key_effects.hpp"

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "results/stats/distributions.hpp"
#include "results/stats/median.hpp"

namespace sweepd {
namespace {

/// What one value of a key costs against the winner's, in each pair of cells that differ only in that key.
struct PairedCosts {
  std::vector<double> differences;
  double variance = 0;  ///< Their sum.
};

std::optional<KeyEffect> effect_of(const MatrixValue& chosen, const JobSpec& job, const ConfigRace& race) {
  // Small, as each value of each key is tested.
  constexpr double kRiskOfValue = 0.002;
  constexpr double kErrorOfMedian = 1.25;
  const RaceEstimates& estimates = race.standing.estimates;
  const double within = std::log1p(job.best.value().within);
  const auto is_clear = [&](double difference, double error) {
    return difference > std::max(within, students_t_bound(estimates.freedom, kRiskOfValue) * error);
  };

  std::map<std::string, std::size_t> with_chosen;
  for (std::size_t at = 0; at < job.cells.size(); ++at) {
    const MatrixValue* value = job.cells[at].find(chosen.key);
    if (value != nullptr && value->text == chosen.text)
      with_chosen[cell_name_without(job.cells[at], chosen.key)] = at;
  }

  KeyEffect effect{chosen.key};
  std::map<std::string, PairedCosts> by_value;
  for (std::size_t at = 0; at < job.cells.size(); ++at) {
    const MatrixValue* value = job.cells[at].find(chosen.key);
    const auto partner = with_chosen.find(cell_name_without(job.cells[at], chosen.key));
    if (value == nullptr || partner == with_chosen.end() || partner->second == at) continue;
    PairedCosts& pairs = by_value[value->text];
    const bool is_beside_winner = partner->second == race.standing.leader;
    effect.puts_cells_out |= is_beside_winner && race.cells[at].entry.is_out;
    if (estimates.cells[at].launches == 0 || estimates.cells[partner->second].launches == 0) continue;
    const double difference = estimates.cells[at].cost - estimates.cells[partner->second].cost;
    const double error = estimates.error_between(at, partner->second);
    pairs.differences.push_back(difference);
    pairs.variance += error * error;
    // A key may matter only together with the winner's other values. Luck has favoured the winner, by about
    // `within`.
    if (is_beside_winner && is_clear(difference - within, error)) {
      effect.mattered = true;
      effect.loss = std::max(effect.loss, difference);
    }
  }
  if (by_value.empty()) return std::nullopt;

  for (const auto& [value, pairs] : by_value) {
    if (pairs.differences.empty()) continue;
    const double typical = std::abs(median_of(pairs.differences));
    const double error =
        kErrorOfMedian * std::sqrt(pairs.variance) / static_cast<double>(pairs.differences.size());
    effect.mattered |= is_clear(typical, error);
    effect.loss = std::max(effect.loss, typical);
  }
  effect.mattered |= effect.puts_cells_out;
  effect.loss = std::expm1(std::min(effect.loss, 50.0));
  return effect;
}

}  // namespace

std::vector<KeyEffect> effects_of_keys(const JobSpec& job, const ConfigRace& race) {
  if (race.standing.estimates.freedom == 0) return {};
  std::vector<KeyEffect> effects;
  for (const MatrixValue& chosen : job.cells.at(race.standing.leader.value()).values) {
    if (!chosen.member_of.empty()) continue;
    if (const std::optional<KeyEffect> effect = effect_of(chosen, job, race)) effects.push_back(*effect);
  }
  std::ranges::stable_sort(effects, std::greater(),
                           [](const KeyEffect& one) { return std::pair(one.mattered, one.loss); });
  return effects;
}

}  // namespace sweepd
