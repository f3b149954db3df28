#include "results/profiles/comparability.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/text.hpp"
#include "results/stats/median.hpp"

namespace sweepd {
namespace {

std::string kind_text(const Profile& profile) {
  if (profile.format == ProfileFormat::kFolded) return "folded stacks";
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
                                    Ledger Profile::*ledger) {
  std::map<std::string, std::pair<double, double>> calls;
  for (const auto& [activity, mean] : before.means(ledger)) calls[activity.name].first += mean.calls;
  for (const auto& [activity, mean] : after.means(ledger)) calls[activity.name].second += mean.calls;
  std::vector<double> ratios;
  for (const auto& [name, counts] : calls) {
    if (counts.first > 0 && counts.second > 0) ratios.push_back(counts.second / counts.first);
  }
  if (ratios.size() < 3) return std::nullopt;
  const double ratio = median_of(ratios);
  const auto agreeing =
      std::ranges::count_if(ratios, [&](double it) { return it != 1 && std::abs(it / ratio - 1) < 0.15; });
  if (std::abs(ratio - 1) < 0.02 || 3 * agreeing < 2 * std::ssize(ratios)) return std::nullopt;
  return ratio;
}

}  // namespace sweepd
