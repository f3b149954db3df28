#include "results/left_out.hpp"

#include "base/format.hpp"
#include "base/json.hpp"
#include "base/text.hpp"

namespace sweepd {
namespace {

constexpr const char* kTooMany = "there are too many to name each";

}  // namespace

SWEEPD_DEFINE_JSON(LeftOut, benchmark, variant, metric, reason, is_fault, file, count);

std::string LeftOut::name() const {
  return benchmark.empty() ? file : std::string(trim(benchmark + " " + metric));
}

void LeftOutList::add(LeftOut one) {
  if (one.is_fault && !one.benchmark.empty()) dropped_ += one.count;
  one.reason = one_line(one.reason, 200);
  const bool is_full = entries_.size() >= kMostNamed;
  if (is_full) {
    one.reason = kTooMany;
    one.file.clear();
  }
  if (is_full || !one.is_fault) {
    const auto [place, is_new] =
        places_.try_emplace({one.file, one.reason, one.is_fault ? "fault" : ""}, entries_.size());
    if (!is_new) {
      entries_[place->second].count += one.count;
      return;
    }
  }
  entries_.push_back(std::move(one));
}

void LeftOutList::add_all(const LeftOutList& others, const std::string& file) {
  for (LeftOut one : others.entries_) {
    if (one.file.empty()) one.file = file;
    add(std::move(one));
  }
}

std::string LeftOutList::warning(std::size_t most_named) const {
  if (dropped_ == 0) return "";
  Strings named;
  for (const LeftOut& one : entries_) {
    if (one.is_fault && !one.benchmark.empty() && one.reason != kTooMany && named.size() < most_named)
      named.push_back(formatted("{} ({})", one_line(one.name(), 300), one_line(one.reason, 100)));
  }
  const std::size_t unnamed = dropped_ - named.size();
  return formatted("dropped {}: {}{}", count_of(dropped_, "bad value"), join(named, ", "),
                   unnamed == 0 ? "" : formatted(" and {} more", unnamed));
}

}  // namespace sweepd
