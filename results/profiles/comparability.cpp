#include "results/profiles/comparability.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "results/stats/median.hpp"

namespace sweepd {
namespace {

std::string kind_text(const Profile& profile) {
  if (profile.format == ProfileFormat::kFolded)
    return profile.is_in_nanoseconds ? "folded stacks with weights large enough to be nanoseconds"
                                     : "folded stacks";
  if (profile.format == ProfileFormat::kNsight) return "an export of Nsight Systems";
  return profile.gpu.empty() ? "a PyTorch trace without GPU work" : "a PyTorch trace with GPU work";
}

template <typename Describe>
std::string all_said_of(const ProfileSide& side, const Describe& describe) {
  std::set<std::string> said;
  for (const auto& profile : side.profiles) said.insert(describe(profile));
  said.erase("");
  return join({said.begin(), said.end()}, " and ");
}

}  // namespace

void require_one_kind(const ProfileSide& before, const ProfileSide& after) {
  const auto& first = before.profiles.front();
  for (const auto* side : {&before, &after}) {
    for (const auto& profile : side->profiles) {
      if (kind_text(profile) == kind_text(first)) continue;
      fail(Fault::kInput,
           "the profiles are of different kinds: {} is {}, and {} is {}; record both sides the same way",
           one_line(first.figures.file), kind_text(first), one_line(profile.figures.file),
           kind_text(profile));
    }
  }
}

Strings hardware_warnings(const ProfileSide& before, const ProfileSide& after) {
  Strings warnings;
  const auto compare = [&](std::string_view what, const auto& describe) {
    const auto old_text = all_said_of(before, describe);
    const auto new_text = all_said_of(after, describe);
    if (old_text == new_text || old_text.empty() || new_text.empty()) return;
    warnings.push_back(
        formatted("the profiles are from different {} ({} before, {} after), so this is not one change "
                  "on one machine",
                  what, one_line(old_text), one_line(new_text)));
  };
  compare("cards", [](const Profile& it) { return join({it.cards.begin(), it.cards.end()}, " and "); });
  compare("numbers of cards", [](const Profile& it) { return std::to_string(it.devices); });
  compare("numbers of ranks", [](const Profile& it) { return std::to_string(it.ranks.value_or(1)); });
  return warnings;
}

std::optional<double> ratio_of_work(const ProfileSide& before, const ProfileSide& after,
                                    Accounts Profile::*ledger) {
  std::map<std::string, std::pair<Spending, Spending>> by_name;
  for (const auto& [activity, mean] : before.means(ledger)) by_name[activity.name].first += mean;
  for (const auto& [activity, mean] : after.means(ledger)) by_name[activity.name].second += mean;
  std::erase_if(by_name,
                [](const auto& it) { return it.second.first.calls == 0 || it.second.second.calls == 0; });
  if (by_name.size() < 3) return std::nullopt;
  std::vector<double> ratios;
  ratios.reserve(by_name.size());
  for (const auto& [name, sides] : by_name) ratios.push_back(sides.second.calls / sides.first.calls);
  const double ratio = median_of(ratios);
  // Most of the names must agree, and they must have most of the time.
  Spending all;
  Spending agreeing;
  for (const auto& [name, sides] : by_name) {
    const double own = sides.second.calls / sides.first.calls;
    all += {1, sides.first.summed};
    if (own != 1 && std::abs(own / ratio - 1) < 0.15) agreeing += {1, sides.first.summed};
  }
  const bool is_general = 3 * agreeing.calls >= 2 * all.calls && 2 * agreeing.summed >= all.summed;
  return is_general && std::abs(ratio - 1) >= 0.02 ? std::optional(ratio) : std::nullopt;
}

std::optional<std::string> even_growth(const ProfileSide& before, const ProfileSide& after) {
  const double whole = typical_of(before.walls());
  const double ratio = typical_of(after.walls()) / whole;
  if (before.profiles.front().format != ProfileFormat::kFolded || std::abs(ratio - 1) < 0.05)
    return std::nullopt;
  std::map<std::string, std::pair<double, double>> by_name;
  for (const auto& [activity, mean] : before.means(&Profile::host))
    by_name[activity.name].first += mean.summed;
  for (const auto& [activity, mean] : after.means(&Profile::host))
    by_name[activity.name].second += mean.summed;
  int names = 0;
  double time = 0;
  for (const auto& [name, sides] : by_name) {
    if (sides.first == 0 || std::abs(sides.second / sides.first - ratio) > std::abs(ratio - 1) / 3) continue;
    names += sides.first >= whole / 50 ? 1 : 0;
    time += sides.first;
  }
  if (names < 3 || time < 0.8 * whole) return std::nullopt;
  return formatted(
      "nearly every function takes {:.2f} times as long, so the profiles may hold different amounts of work, "
      "or be from hosts of different speeds; samples count no calls, so they cannot tell",
      ratio);
}

std::optional<std::string> hidden_slow_steps(const ProfileSide& before, const ProfileSide& after) {
  std::vector<double> old_steps;
  std::vector<double> new_steps;
  for (const auto& profile : before.profiles) append(old_steps, profile.periods);
  for (const auto& profile : after.profiles) append(new_steps, profile.periods);
  const auto mean_of = [](const std::vector<double>& steps) {
    return std::reduce(steps.begin(), steps.end()) / static_cast<double>(steps.size());
  };
  const double slowest = std::ranges::max(old_steps);
  const auto slower = std::ranges::count_if(new_steps, [&](double step) { return step > 1.1 * slowest; });
  const double hidden =
      mean_of(new_steps) - mean_of(old_steps) -
      (is_beyond_noise(before.walls(), after.walls()) ? typical_of(after.walls()) - typical_of(before.walls())
                                                      : 0);
  if (slower == 0 || slower == std::ssize(new_steps) || hidden < 0.1 * mean_of(old_steps))
    return std::nullopt;
  return formatted(
      "{} of {} steps after are slower than any before, which the median step hides: the mean goes from {} "
      "to {}; profile just such steps to see why",
      slower, new_steps.size(), format_quantity(mean_of(old_steps), "s"),
      format_quantity(mean_of(new_steps), "s"));
}

}  // namespace sweepd
