#include "results/profiles/impossible.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "base/text.hpp"
#include "results/profiles/profile_names.hpp"

namespace sweepd {
namespace {

constexpr Nanos kSecond = 1'000'000'000;
constexpr Nanos kLongestProfile = kSecond * 6 * 3600;

Nanos middle_of(std::vector<Nanos> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

/// Its clock was never read, or is another clock.
std::size_t remove_strays(Timeline& timeline) {
  std::vector<Nanos> starts;
  starts.reserve(timeline.work.size() + timeline.spans.size());
  for (const GpuWork& work : timeline.work) starts.push_back(work.start);
  for (const HostSpan& span : timeline.spans) starts.push_back(span.start);
  const Nanos middle = middle_of(std::move(starts));
  const auto is_stray = [&](const auto& event) {
    return (event.start == 0 && event.end == 0 && middle > kSecond) ||
           event.start < middle - kLongestProfile ||
           (event.end > middle + kLongestProfile && event.start != middle);
  };
  return std::erase_if(timeline.work, is_stray) + std::erase_if(timeline.spans, is_stray);
}

/// A stream runs its work in turn, though a kernel may overlap the next one. So these end after two later
/// ones have, and take far longer than is usual for their name.
std::vector<std::size_t> overlong_work(const std::deque<GpuWork>& work) {
  constexpr Nanos kTimesUsual = 10;
  std::map<std::pair<int, int>, std::vector<std::uint32_t>> streams;
  std::unordered_map<NameId, std::vector<Nanos>> durations;
  for (std::uint32_t at = 0; at < work.size(); ++at) {
    if (work[at].stream != kUnknownStream) streams[{work[at].device, work[at].stream}].push_back(at);
    durations[work[at].name].push_back(work[at].end - work[at].start);
  }
  std::unordered_map<NameId, Nanos> usual;
  for (auto& [name, all] : durations) usual[name] = all.size() > 2 ? middle_of(std::move(all)) : 0;
  std::vector<std::size_t> found;
  for (auto& [stream, order] : streams) {
    std::ranges::sort(order, {}, [&](std::uint32_t at) { return work[at].start; });
    for (std::size_t at = 0; at + 2 < order.size(); ++at) {
      const GpuWork& one = work[order[at]];
      const GpuWork& later = work[order[at + 2]];
      const Nanos limit = kTimesUsual * std::max(usual[one.name], later.end - one.start);
      if (later.start > one.start && one.end - one.start > limit) found.push_back(order[at]);
    }
  }
  return found;
}

}  // namespace

Strings set_aside_impossible(Timeline& timeline) {
  Strings warnings;
  if (const std::size_t strays = remove_strays(timeline); strays > 0)
    warnings.push_back(
        formatted("set aside {} with a time far outside the profile", count_of(strays, "event")));
  const std::vector<std::size_t> overlong = overlong_work(timeline.work);
  if (overlong.empty()) return warnings;
  warnings.push_back(
      formatted("set aside {} that would run far past the next ones of its stream, such as {}; a profiler "
                "can get a duration wrong",
                count_of(overlong.size(), "kernel"),
                one_line(readable_kernel(timeline.names[timeline.work[overlong.front()].name]), 100)));
  for (const std::size_t at : overlong) timeline.work[at].end = INT64_MIN;
  std::erase_if(timeline.work, [](const GpuWork& work) { return work.end == INT64_MIN; });
  return warnings;
}

}  // namespace sweepd
