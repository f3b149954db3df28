#include "daemon/slots/slot_board.hpp"

#include <algorithm>
#include <numeric>

namespace sweepd {
namespace {

bool overlap(const std::set<int>& cards, const std::set<int>& others) {
  return std::any_of(cards.begin(), cards.end(), [&](int card) { return others.contains(card); });
}

}  // namespace

void SlotHistory::add_earlier(const TaskRow& task) {
  jobs_[task.plan.job][task.cell.name].homes[task.plan.round] = task.gpus;
  note_duration(task);
}

void SlotHistory::note_duration(const TaskRow& task) {
  if (task.result.wall_time) jobs_[task.plan.job][task.cell.name].duration = task.result.wall_time;
}

const SlotHistory::CellHistory& SlotHistory::find(const WaitingGroup& group) const {
  static const CellHistory unknown;
  const auto job = jobs_.find(group.first.job);
  if (job == jobs_.end()) return unknown;
  const auto cell = job->second.find(group.cell);
  return cell == job->second.end() ? unknown : cell->second;
}

const std::string& SlotHistory::home_of(const WaitingGroup& group) const {
  static const std::string nowhere;
  const std::map<int, std::string>& homes = find(group).homes;
  const auto home = homes.find(group.first.round);
  return home == homes.end() ? nowhere : home->second;
}

std::optional<double> SlotHistory::duration_of(const WaitingGroup& group) const {
  return find(group).duration;
}

double Occupancy::end(StepId step, double time) {
  auto& [start, ended] = spans_.at(step);
  ended = time;
  const double duration = time - start;
  double shared = 0;
  double earliest_open = INFINITY;
  for (const auto& [other, span] : spans_) {
    shared += std::max(0.0, std::min(time, span.second) - std::max(start, span.first));
    if (std::isinf(span.second)) earliest_open = std::min(earliest_open, span.first);
  }
  std::erase_if(spans_, [&](const auto& entry) { return entry.second.second < earliest_open; });
  return duration > 0 ? std::round(100 * shared / duration) / 100 : 1;
}

// First what was begun here. Then what was here last time, which keeps a benchmark's history on one card, or
// is new. Among those, round by round, the longest; one of unknown length may be the longest.
SlotBoard::Group SlotBoard::best_for(const Slot& slot, const std::set<std::string>& working,
                                     const std::function<bool(const WaitingGroup&)>& wanted) {
  const std::string here = slot.gpus.devices();
  auto best = groups_.end();
  std::tuple<bool, int, bool, int, double> best_rank;
  int seen = 0;
  for (auto group = groups_.begin(); group != groups_.end() && seen < kLookAhead; ++group) {
    if (group->size != slot.size) continue;
    ++seen;
    const auto belongs_elsewhere = [&](const std::string& cards) {
      return cards != here && working.contains(cards);
    };
    if (belongs_elsewhere(group->begun_on) || !wanted(*group)) continue;
    if (spec_.purpose.traits().compares_across_rounds) return group;
    const PlannedTask& first = group->first;
    const std::tuple rank(group->begun_on.empty(), first.block, belongs_elsewhere(history_.home_of(*group)),
                          first.round, -history_.duration_of(*group).value_or(HUGE_VAL));
    if (best == groups_.end() || rank < best_rank) {
      best = group;
      best_rank = rank;
    }
  }
  return best;
}

// Wide slots go first, and keep their cards from narrow ones while they wait for the rest.
std::optional<SlotBoard::Turn> SlotBoard::take(const std::function<Readiness(const Slot&)>& readiness,
                                               const std::function<bool(const WaitingGroup&)>& wanted) {
  std::vector<std::size_t> order(slots_.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) {
    return slots_[a].cards.size() > slots_[b].cards.size();
  });
  std::set<std::string> working;
  for (const Slot& slot : slots_) {
    if (readiness(slot) == Readiness::kReady) working.insert(slot.gpus.devices());
  }
  std::set<int> taken = busy_cards_;
  for (const std::size_t at : order) {
    const Slot& slot = slots_[at];
    const Readiness state = readiness(slot);
    const bool is_free = !overlap(slot.cards, taken);
    const bool may_keep = state == Readiness::kReady && slot.cards.size() > slots_[order.back()].cards.size();
    if (state == Readiness::kOut || !(is_free || may_keep)) continue;
    const auto group = best_for(slot, working, wanted);
    if (group == groups_.end()) continue;
    taken.insert(slot.cards.begin(), slot.cards.end());
    if (!is_free) continue;
    busy_cards_.insert(slot.cards.begin(), slot.cards.end());
    Turn turn{std::move(*group), at};
    groups_.erase(group);
    return turn;
  }
  return std::nullopt;
}

void SlotBoard::give_back(const Turn& turn, bool has_rest) {
  for (const int card : slots_[turn.slot].cards) busy_cards_.erase(card);
  if (has_rest) groups_.push_front(turn.group);
}

}  // namespace sweepd
