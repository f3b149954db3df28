#include "results/profiles/nesting.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "results/profiles/profile_names.hpp"

namespace sweepd {
namespace {

bool encloses(const HostSpan& outer, const HostSpan& inner) {
  // Times were once whole microseconds, so a short span can start just as its parent ends.
  return outer.thread == inner.thread && (inner.start < outer.end || inner.end <= outer.end);
}

class HostClerk {
 public:
  HostClerk(const Timeline& timeline, const Periods& periods, Profile& profile)
      : timeline_(timeline), periods_(periods), profile_(profile) {}

  void enter(const HostSpan& span) {
    // A step begins inside Python's call of step(), and outlasts it.
    while (!open_.empty() && (span.kind == SpanKind::kStep || !encloses(*open_.back().span, span))) leave();
    // A launch is its operator's own work.
    if (span.kind == SpanKind::kCall && contains(timeline_.names[span.name], "Launch")) return;
    Open entry{&span, span.end - span.start, 0, 0};
    if (!open_.empty()) {
      auto& parent = open_.back();
      parent.own -= std::min(span.end, parent.span->end) - span.start;
      entry.caller = parent.span->kind == SpanKind::kStep ? 0 : parent.span->name;
      entry.node = parent.node;
    }
    if (timeline_.work.empty() && span.kind != SpanKind::kStep) {
      entry.node = profile_.stacks.child(entry.node, timeline_.names[span.name]);
    }
    open_.push_back(entry);
  }

  void finish() {
    while (!open_.empty()) leave();
    profile_.stacks.scale(1 / static_cast<double>(periods_.size()));
  }

 private:
  struct Open {
    const HostSpan* span;
    Nanos own;
    NameId caller;
    StackTree::Node node;
  };

  void leave() {
    const auto [span, own, caller, node] = open_.back();
    open_.pop_back();
    const auto period = period_at(periods_, span->start);
    const auto& name = timeline_.names[span->name];
    if (!period || (span->kind == SpanKind::kCall && is_waiting_call(name))) return;
    auto& account = accounts_[std::uint64_t{span->name} << 32 | caller];
    if (account == nullptr) {
      Activity activity{.kind = CauseKind::kFunction, .name = name, .caller = timeline_.names[caller]};
      if (span->kind == SpanKind::kStep) activity.name = kOutsideOperators;
      account = &profile_.host[activity];
    }
    const double seconds = static_cast<double>(std::max<Nanos>(own, 0)) * 1e-9;
    account->charge(*period, seconds, seconds);
    profile_.stacks.add(node, seconds);
  }

  const Timeline& timeline_;
  const Periods& periods_;
  Profile& profile_;
  std::vector<Open> open_;
  std::unordered_map<std::uint64_t, Account*> accounts_;
};

}  // namespace

void sort_for_nesting(Timeline& timeline) {
  std::ranges::stable_sort(timeline.spans, {}, [](const HostSpan& span) {
    return std::tuple(span.thread, span.start, -span.end, span.kind);
  });
}

std::unordered_map<std::int64_t, KernelLaunch> launches_in(const Timeline& timeline) {
  struct Around {
    const HostSpan* span = nullptr;
    NameId caller = 0;
    NameId outer_caller = 0;
    bool is_in_operator = false;
  };
  std::unordered_map<std::int64_t, KernelLaunch> launches;
  std::vector<Around> open;
  for (const auto& span : timeline.spans) {
    while (!open.empty() && !encloses(*open.back().span, span)) open.pop_back();
    auto around = open.empty() ? Around{} : open.back();
    if (span.kind == SpanKind::kCall) {
      if (span.correlation == kNoCorrelation) continue;
      launches.try_emplace(span.correlation, KernelLaunch{span.start, around.caller, around.outer_caller});
      continue;
    }
    around.span = &span;
    if (span.kind == SpanKind::kOperator) {
      const auto& name = timeline.names[span.name];
      around.is_in_operator = true;
      around.caller = span.name;
      if (around.outer_caller == 0 && contains(name, "::") && !name.starts_with("autograd::")) {
        around.outer_caller = span.name;
      }
    } else if (span.kind == SpanKind::kRange && !around.is_in_operator) {
      around.caller = span.name;
    }
    open.push_back(around);
  }
  return launches;
}

void charge_host_time(const Timeline& timeline, const Periods& periods, Profile& profile) {
  HostClerk clerk(timeline, periods, profile);
  for (const auto& span : timeline.spans) clerk.enter(span);
  clerk.finish();
}

}  // namespace sweepd
