#include "results/profiles/timeline.hpp"

#include "base/error.hpp"
#include "base/units.hpp"

namespace sweepd {

NameId NameTable::id_of(std::string_view text) {
  constexpr Bytes kMostBytes = 256 * kMiB;
  constexpr Bytes kBytesPerEntry = 100;
  if (const auto found = ids_.find(text); found != ids_.end()) return found->second;
  bytes_ += text.size() + kBytesPerEntry;
  if (bytes_ > kMostBytes) {
    fail(Fault::kInput, "its names take more than the limit of {}; profile fewer steps",
         format_size(kMostBytes));
  }
  const auto id = static_cast<NameId>(texts_.size());
  ids_.emplace(texts_.emplace_back(text), id);
  return id;
}

bool Timeline::admits(Nanos start, Nanos end) const {
  constexpr Nanos kLatest = 4'000'000'000'000'000'000;  // So that no difference overflows.
  if (work.size() + spans.size() >= kMostProfileEvents) {
    fail(Fault::kInput, "it has more than the limit of {} events; profile fewer steps", kMostProfileEvents);
  }
  return start > -kLatest && start <= end && end < kLatest;
}

void Timeline::add(const GpuWork& event) {
  if (admits(event.start, event.end)) work.push_back(event);
}

void Timeline::add(const HostSpan& event) {
  if (admits(event.start, event.end)) spans.push_back(event);
}

std::uint16_t Timeline::thread_named(std::string_view name) {
  const auto id = threads_.id_of(name);
  if (id > UINT16_MAX) fail(Fault::kInput, "it has more than the limit of {} threads", UINT16_MAX);
  return static_cast<std::uint16_t>(id);
}

}  // namespace sweepd
