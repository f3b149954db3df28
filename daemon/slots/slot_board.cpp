#include "daemon/slots/slot_board.hpp"

#include <algorithm>
#include <numeric>

#include "base/text.hpp"

namespace sweepd {
namespace {

bool overlap(const std::set<int>& cards, const std::set<int>& others) {
  return std::any_of(cards.begin(), cards.end(), [&](int card) { return others.contains(card); });
}

}  // namespace

std::vector<WaitingGroup> waiting_groups(const RunSpec& spec, const std::vector<TaskRow>& tasks,
                                         const std::vector<TaskRow>& earlier) {
  std::map<std::tuple<std::string, std::string, int>, std::string> homes;
  for (const TaskRow& task : earlier) homes[{task.plan.job, task.cell.name, task.plan.round}] = task.gpus;
  std::vector<WaitingGroup> groups;
  std::map<std::tuple<std::string, std::string, int, int>, std::size_t> places;
  for (const TaskState state : {TaskState::kQueued, TaskState::kSucceeded}) {
    for (const TaskRow& task : tasks) {
      if (task.state != state) continue;
      const PlannedTask& plan = task.plan;
      const JobSpec& job = spec.job(plan.job);
      const std::tuple name(plan.job, job.service ? cell_name(job.served_part(plan.cell)) : task.cell.name,
                            plan.block, plan.round);
      if (state == TaskState::kSucceeded) {
        if (places.contains(name)) groups[places.at(name)].begun_on = task.gpus;
        continue;
      }
      const auto [place, is_new] = places.emplace(name, groups.size());
      if (is_new)
        groups.push_back(
            {plan, {}, spec.gpus_per_task(job), "", homes[{plan.job, task.cell.name, plan.round}]});
      if (Strings& configs = groups[place->second].configs; !is_listed(configs, plan.config))
        configs.push_back(plan.config);
    }
  }
  return groups;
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

void SlotBoard::note_duration(const TaskRow& task) {
  const auto job = std::find_if(spec_.jobs.begin(), spec_.jobs.end(),
                                [&](const JobSpec& one) { return one.name == task.plan.job; });
  if (job == spec_.jobs.end() || !task.result.wall_time) return;
  // An earlier run may have had other cells.
  const auto is_it = [&](const Cell& cell) { return cell_name(cell) == task.cell.name; };
  const bool has_stayed = task.plan.cell < job->cells.size() && is_it(job->cells[task.plan.cell]);
  const std::size_t cell =
      has_stayed ? task.plan.cell
                 : static_cast<std::size_t>(std::find_if(job->cells.begin(), job->cells.end(), is_it) -
                                            job->cells.begin());
  durations_[job->name][cell] = *task.result.wall_time;
}

// First what was begun here. Then what was here last time, which keeps a benchmark's history on one card, or
// is new. Among those, round by round, the longest; one of unknown length may be the longest.
SlotBoard::Group SlotBoard::best_for(const Slot& slot, const std::set<std::string>& working,
                                     const std::function<bool(const WaitingGroup&)>& wanted) {
  const std::string here = slot.gpus.devices();
  auto best = groups_.end();
  std::tuple<bool, int, bool, int, double> best_rank;
  for (auto group = groups_.begin(); group != groups_.end(); ++group) {
    const auto belongs_elsewhere = [&](const std::string& cards) {
      return cards != here && working.contains(cards);
    };
    if (group->size != slot.size || belongs_elsewhere(group->begun_on) || !wanted(*group)) continue;
    if (spec_.bisect) return group;
    const PlannedTask& first = group->first;
    const std::map<std::size_t, double>& known = durations_[first.job];
    const auto duration = known.find(first.cell);
    const std::tuple rank(group->begun_on.empty(), first.block, belongs_elsewhere(group->home), first.round,
                          duration == known.end() ? -HUGE_VAL : -duration->second);
    if (best == groups_.end() || rank < best_rank) std::tie(best, best_rank) = std::tie(group, rank);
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
  if (has_rest) groups_.insert(groups_.begin(), turn.group);
}

}  // namespace sweepd
