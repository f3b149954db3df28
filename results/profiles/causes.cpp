#include "results/profiles/causes.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/text.hpp"
#include "results/profiles/pairing.hpp"
#include "results/profiles/profile_names.hpp"

namespace sweepd {
namespace {

std::string readable_name(const Activity& activity) {
  const bool is_kernel = activity.kind == CauseKind::kKernel || activity.kind == CauseKind::kCommunication;
  constexpr std::size_t kLongestWhole = 80;
  if (is_kernel) return one_line(readable_kernel(activity.name), 200);
  const bool is_long_template = activity.name.size() > kLongestWhole && !is_python_frame(activity.name);
  return one_line(is_long_template ? without_arguments(activity.name) : activity.name, 200);
}

double growth_of(const PairedActivity& member) {
  return member.new_spending().summed - member.old_spending().summed;
}

/// The most that this many calls a period can account for.
double longest_calls(Cost cost, double calls) {
  const auto count =
      std::min(static_cast<std::size_t>(std::lround(calls * cost.periods)), cost.durations.size());
  const auto end = cost.durations.begin() + static_cast<std::ptrdiff_t>(count);
  std::nth_element(cost.durations.begin(), end, cost.durations.end(), std::greater{});
  return std::accumulate(cost.durations.begin(), end, 0.0) / cost.periods;
}

Why why_of(const Cost& before, const Cost& after, const Suspect& suspect, bool is_scaled) {
  const bool grew = suspect.cause.change() > 0;
  if (suspect.cause.kind != CauseKind::kIdle) {
    if (typical_of(before.summed) == 0 && typical_of(before.calls) == 0) return Why::kNew;
    if (typical_of(after.summed) == 0 && typical_of(after.calls) == 0) return Why::kGone;
  }
  const auto& larger = grew ? after : before;
  const double fewest = typical_of((grew ? before : after).calls);
  const double extra = typical_of(larger.calls) - fewest;
  // A window of time cuts through the work, so scaled counts are only near each other.
  const bool calls_changed = extra >= 0.5 && (!is_scaled || extra > 0.1 * fewest);
  if (calls_changed && longest_calls(larger, extra) >= std::abs(suspect.summed_change) / 2) {
    return grew ? Why::kMoreCalls : Why::kFewerCalls;
  }
  return grew ? Why::kSlower : Why::kFaster;
}

std::optional<int> device_with_most_of(const ActivityGroup& group) {
  std::map<int, double> changes;
  double total = 0;
  for (const auto& member : group.members) {
    const double change = member.new_spending().wall - member.old_spending().wall;
    changes[member.activity.device] += change;
    total += change;
  }
  for (const auto& [device, change] : changes) {
    if (total != 0 && change / total > 0.8) return device;
  }
  return std::nullopt;
}

void name_after(const ActivityGroup& group, Cause& cause) {
  const auto& grown = std::ranges::max_element(group.members, {}, growth_of)->activity;
  const auto& shrunk = std::ranges::min_element(group.members, {}, growth_of)->activity;
  const bool is_replaced = !group.replaced_in.empty();
  const auto& lead = is_replaced || cause.change() >= 0 ? grown : shrunk;
  cause.name = readable_name(lead);
  cause.full_name = one_line(lead.name, 2000);
  cause.caller = one_line(is_replaced ? group.replaced_in : lead.caller, 200);
  if (cause.caller == cause.name && !is_replaced) cause.caller.clear();
  if (is_replaced && grown.name != shrunk.name) {
    cause.why = Why::kReplaced;
    cause.replaces = readable_name(shrunk);
  }
}

bool stands_out(const Cost& before, const Cost& after, const Suspect& suspect, double sampling_error) {
  const auto& cause = suspect.cause;
  if (std::abs(cause.change()) <= 2.5 * sampling_error || !is_beyond_noise(before.wall, after.wall))
    return false;
  // A copy or a collective that is no longer hidden costs time without taking longer.
  if (cause.change() > 0 && (cause.kind == CauseKind::kCopy || cause.kind == CauseKind::kCommunication))
    return true;
  // Otherwise, a part that moved only because its neighbours did is no cause.
  return suspect.summed_change * cause.change() > 0 &&
         std::abs(suspect.summed_change) >
             std::max(0.02 * typical_of(before.summed), std::abs(cause.change()) / 4);
}

/// Scaling is exact only for the usual count of calls. A window that holds a few more of one kernel has not
/// slowed it.
bool is_more_than_the_windows_edge(const Cost& before, const Cost& after, const Cause& cause) {
  if (cause.kind == CauseKind::kIdle || (cause.why != Why::kSlower && cause.why != Why::kFaster)) return true;
  const double calls = typical_of(after.calls);
  const double by_call =
      typical_of(after.summed) - typical_of(before.summed) * calls / typical_of(before.calls);
  return by_call / cause.change() >= 0.5 && std::abs(by_call) > 0.05 * typical_of(before.summed);
}

}  // namespace

std::vector<Suspect> suspects_in(const ProfileSide& before, const ProfileSide& after,
                                 Accounts Profile::*ledger) {
  const auto sample_of = [](const ProfileSide& side) {
    return side.profiles.front().sample / static_cast<double>(side.profiles.size());
  };
  std::vector<Suspect> suspects;
  for (const auto& group : pair_up(before.means(ledger), after.means(ledger))) {
    std::vector<const Activity*> activities;
    activities.reserve(group.members.size());
    for (const auto& member : group.members) activities.push_back(&member.activity);
    // Each cost has a value for every period, and a trace may have a name of its own for each.
    if (!before.is_usual(ledger, activities) && !after.is_usual(ledger, activities)) continue;
    const auto old_cost = before.cost_of(ledger, activities);
    const auto new_cost = after.cost_of(ledger, activities);
    auto& suspect = suspects.emplace_back();
    auto& cause = suspect.cause;
    cause.kind = activities.front()->kind;
    cause.before = typical_of(old_cost.wall);
    cause.after = typical_of(new_cost.wall);
    suspect.summed_change = typical_of(new_cost.summed) - typical_of(old_cost.summed);
    if (cause.kind != CauseKind::kIdle && sample_of(after) == 0) {
      cause.calls_before = typical_of(old_cost.calls);
      cause.calls_after = typical_of(new_cost.calls);
    }
    cause.why = why_of(old_cost, new_cost, suspect, before.scale != 1);
    name_after(group, cause);
    if (after.profiles.front().devices > 1) cause.device = device_with_most_of(group);
    const double sampling_error =
        std::sqrt(cause.before * sample_of(before) + cause.after * sample_of(after));
    suspect.stands_out = stands_out(old_cost, new_cost, suspect, sampling_error) &&
                         (before.scale == 1 || is_more_than_the_windows_edge(old_cost, new_cost, cause));
  }
  std::ranges::stable_sort(suspects, {}, [](const Suspect& it) { return -std::abs(it.cause.change()); });
  return suspects;
}

}  // namespace sweepd
