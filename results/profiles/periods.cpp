#include "results/profiles/periods.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "results/stats/median.hpp"

namespace sweepd {

Periods steps_in(const Timeline& timeline) {
  std::map<std::uint16_t, Periods> by_thread;
  for (const auto& span : timeline.spans) {
    if (span.kind == SpanKind::kStep && span.end > span.start)
      by_thread[span.thread].push_back({span.start, span.end});
  }
  Periods marked;
  for (auto& entry : by_thread) {
    if (entry.second.size() > marked.size()) marked = std::move(entry.second);
  }
  std::ranges::sort(marked, {}, &Period::start);
  Periods steps;
  for (const auto& step : marked) {
    if (!steps.empty() && step.end <= steps.back().end) continue;
    if (!steps.empty()) steps.back().end = std::min(steps.back().end, step.start);
    steps.push_back(step);
  }
  return steps;
}

Period whole_of(const Timeline& timeline, bool counts_host, Strings& notes) {
  const auto bounds = [](const auto& events) {
    Period whole{events.front().start, events.front().end};
    for (const auto& event : events)
      whole = {std::min(whole.start, event.start), std::max(whole.end, event.end)};
    return whole;
  };
  if (timeline.work.empty()) return bounds(timeline.spans);
  const Period gpu = bounds(timeline.work);
  const Period host = timeline.spans.empty() ? gpu : bounds(timeline.spans);
  const Period both{std::min(gpu.start, host.start), std::max(gpu.end, host.end)};
  if (counts_host) return both;
  if (both.seconds() > 1.1 * gpu.seconds())
    notes.push_back(formatted("left out {} before the first GPU work and after the last",
                              format_quantity(both.seconds() - gpu.seconds(), "s")));
  return gpu;
}

std::optional<std::size_t> period_at(const Periods& periods, Nanos time) {
  const auto next = std::ranges::upper_bound(periods, time, {}, &Period::start);
  if (next == periods.begin() || time > std::prev(next)->end) return std::nullopt;
  return static_cast<std::size_t>(next - periods.begin()) - 1;
}

Periods typical_steps(const Periods& steps, const std::vector<std::size_t>& launches, Strings& notes) {
  const bool any_launches = std::ranges::any_of(launches, [](std::size_t count) { return count > 0; });
  std::vector<double> later;  // The first and last steps are the suspects, so they do not set the standard.
  for (std::size_t i = steps.size() > 2 ? 1 : 0; i < std::max<std::size_t>(steps.size() - 1, 1); ++i) {
    later.push_back(steps[i].seconds());
  }
  const double usual = median_of(later);
  Periods kept;
  Strings dropped;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const double seconds = steps[i].seconds();
    const char* reason = nullptr;
    if (any_launches && launches[i] == 0) {
      reason = "launches nothing";
    } else if (i == 0 && steps.size() > 2 && seconds > 2 * usual) {
      reason = "is a warm-up";
    } else if (i + 1 == steps.size() && !kept.empty() && seconds < usual / 10 &&
               launches[i] * 2 <= launches[i - 1]) {
      reason = "is a stub";
    }
    if (reason == nullptr) {
      kept.push_back(steps[i]);
    } else {
      dropped.push_back(formatted("step {} of {}, which lasts {} and {}", i + 1, steps.size(),
                                  format_quantity(seconds, "s"), reason));
    }
  }
  if (kept.empty()) return steps;
  if (!dropped.empty()) notes.push_back("dropped " + join_some(dropped, 3));
  return kept;
}

}  // namespace sweepd
