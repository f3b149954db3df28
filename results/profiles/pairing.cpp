#include "results/profiles/pairing.hpp"

#include <algorithm>
#include <functional>

#include "results/profiles/profile_names.hpp"

namespace sweepd {
namespace {

using Members = std::vector<PairedActivity>;

/// 1 if it is called more, and -1 if less.
int trend_of(const PairedActivity& member) {
  if (!member.before || !member.after) return member.after ? 1 : -1;
  if (member.after->calls > member.before->calls * 1.1) return 1;
  return member.after->calls < member.before->calls / 1.1 ? -1 : 0;
}

/// Takes out of `rest` each set with the same key in which something came or went, and something else did the
/// opposite. An empty key is in no set.
std::vector<Members> take_exchanges(Members& rest,
                                    const std::function<std::string(const PairedActivity&)>& key_of) {
  std::map<std::pair<CauseKind, std::string>, Members> sets;
  for (auto& member : std::exchange(rest, {})) {
    auto key = trend_of(member) == 0 ? "" : key_of(member);
    if (key.empty()) {
      rest.push_back(std::move(member));
    } else {
      sets[{member.activity.kind, key}].push_back(std::move(member));
    }
  }
  std::vector<Members> exchanges;
  for (auto& [key, members] : sets) {
    const auto has_trend = [&set = members](int trend) {
      return std::ranges::count(set, trend, trend_of) > 0;
    };
    const auto& first_name = members.front().activity.name;
    const bool has_two_names =
        std::ranges::any_of(members, [&](const auto& m) { return m.activity.name != first_name; });
    const bool came_or_went =
        std::ranges::any_of(members, [](const auto& m) { return !m.before || !m.after; });
    if (has_two_names && came_or_went && has_trend(1) && has_trend(-1)) {
      exchanges.push_back(std::move(members));
    } else {
      append(rest, members);
    }
  }
  return exchanges;
}

}  // namespace

std::vector<ActivityGroup> pair_up(const std::map<Activity, Spending>& before,
                                   const std::map<Activity, Spending>& after) {
  std::map<Activity, PairedActivity> all;
  std::set<std::string> old_names;
  std::set<std::string> new_names;
  for (const auto& [activity, spending] : before) {
    all[activity].before = spending;
    old_names.insert(activity.name);
  }
  for (const auto& [activity, spending] : after) {
    all[activity].after = spending;
    new_names.insert(activity.name);
  }
  Members rest;
  rest.reserve(all.size());
  for (auto& [activity, paired] : all) rest.push_back({activity, paired.before, paired.after});

  const auto is_leftover = [&](const Activity& it) {
    return !old_names.contains(it.name) || !new_names.contains(it.name);
  };
  const auto bare_name = [&](const PairedActivity& member) {
    const auto& activity = member.activity;
    return activity.kind != CauseKind::kCopy && is_leftover(activity) ? without_arguments(activity.name) : "";
  };
  const auto bare_name_in_caller = [&](const PairedActivity& member) {
    const auto name = bare_name(member);
    return name.empty() ? name : name + '\n' + member.activity.caller;
  };
  std::vector<ActivityGroup> groups;
  // A renamed kernel stays one group over all its operators, as it would under one name.
  std::map<std::string, Members> renamed;
  for (const auto& members : take_exchanges(rest, bare_name_in_caller)) {
    append(renamed[std::ranges::max(members, {}, [](const auto& m) { return m.new_spending().summed; })
                       .activity.name],
           members);
  }
  groups.reserve(renamed.size());
  for (auto& entry : renamed) groups.push_back({std::move(entry.second), ""});
  // Across operators, two uses of a generic launcher are the same only with the same functor.
  const auto readable_name = [&](const PairedActivity& member) {
    const auto name = bare_name(member);
    return name.empty() || member.activity.kind == CauseKind::kFunction
               ? name
               : readable_kernel(member.activity.name);
  };
  for (auto& members : take_exchanges(rest, readable_name)) groups.push_back({std::move(members), ""});

  for (const auto caller : {&Activity::caller, &Activity::outer_caller}) {
    const auto caller_of = [&](const PairedActivity& member) {
      // A function that few samples found comes and goes by chance.
      const bool is_sampled = member.old_spending().calls + member.new_spending().calls == 0;
      return is_sampled ? "" : member.activity.*caller;
    };
    for (auto& members : take_exchanges(rest, caller_of)) {
      auto replaced_in = members.front().activity.*caller;
      groups.push_back({std::move(members), std::move(replaced_in)});
    }
  }

  std::map<std::pair<CauseKind, std::string>, Members> by_name;
  for (auto& member : rest)
    by_name[{member.activity.kind, member.activity.name}].push_back(std::move(member));
  for (auto& entry : by_name) groups.push_back({std::move(entry.second), ""});
  return groups;
}

}  // namespace sweepd
