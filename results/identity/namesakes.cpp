#include "results/identity/namesakes.hpp"

#include "base/format.hpp"
#include "base/text.hpp"

namespace sweepd {
namespace {

std::size_t hash_with_settings(const Measurement& m) {
  return std::hash<std::string>()(m.key().text() + '\n' + m.settings);
}

}  // namespace

void Namesakes::note(const Measurement& measurement, std::size_t file, bool is_sound) {
  if (!measurement.main) return;
  if (measurement.record == kFailedRepeat) {
    spoilt_.insert(hash_with_settings(measurement));
    return;
  }
  const Sighting now{static_cast<std::uint32_t>(file), measurement.record, is_sound};
  const auto entry = first_.try_emplace(hash_with_settings(measurement), now).first;
  Sighting& first = entry->second;
  if (first.file == now.file && first.record == now.record) return;
  if (first.is_sound != is_sound) spoilt_.insert(entry->first);
  if (!std::exchange(first.has_namesake, true) && names_.size() < kMostFlaggedNames)
    names_.push_back(one_line(measurement.benchmark + " " + measurement.metric, 100));
}

bool Namesakes::is_spoilt(const Measurement& measurement) const {
  return !spoilt_.empty() && spoilt_.contains(hash_with_settings(measurement));
}

std::string Namesakes::warning() const {
  if (names_.empty()) return "";
  return formatted(
      "several records have the same name and settings, so they count as repeats: {}; if they are different "
      "things, name them apart or give each a matrix cell",
      join_some(names_, 3));
}

}  // namespace sweepd
