#include "daemon/run/planner.hpp"

#include <algorithm>

namespace sweepd {

void Planners::add(std::unique_ptr<Planner> planner) {
  if (planner) all_.push_back(std::move(planner));
}

Async<bool> Planners::plan_more() {
  for (const auto& planner : all_) {
    const bool has_queued = co_await planner->plan_more();
    if (has_queued) co_return true;
  }
  co_return false;
}

bool Planners::may_be_cut_short() const {
  return !all_.empty() && std::ranges::all_of(all_, &Planner::may_be_cut_short);
}

bool Planners::needs_one_host() const { return std::ranges::any_of(all_, &Planner::needs_one_host); }

}  // namespace sweepd
