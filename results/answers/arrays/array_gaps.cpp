#include "results/answers/arrays/array_gaps.hpp"

#include <algorithm>
#include <cmath>

namespace sweepd {
namespace {

class GapMeter {
 public:
  GapMeter(const Yardstick& yardstick, const ArrayReader& first, const ArrayReader& second)
      : yardstick_(yardstick),
        first_(first),
        second_(second),
        floor_(std::max(yardstick.rms, yardstick.floor)) {}

  /// The block that both readers are at.
  void take_block() {
    if (first_.specials() != second_.specials()) take_unlike_specials();
    const std::span<const double> one = first_.values();
    const std::span<const double> other = second_.values();
    const PairSums sums = sum_pair(one, other, worst_, floor_);
    differences_ += sums.squared_differences;
    sizes_ += sums.squared_sizes;
    // A row's own RMS can only make a difference smaller, so most blocks need no closer look.
    if (sums.beyond == 0) return;
    const std::size_t length = std::min<std::uint64_t>(first_.row_length(), one.size());
    for (std::size_t start = 0; start + length <= one.size(); start += length)
      take_row(one.subspan(start, length), other.subspan(start, length));
  }

  [[nodiscard]] AnswerGap gap() const {
    const auto count = static_cast<double>(std::max<std::uint64_t>(first_.count(), 1));
    const double size = std::max(std::sqrt(sizes_ / count), yardstick_.floor);
    AnswerGap gap;
    if (differences_ > 0) gap.rms = std::isinf(sizes_) ? 1 : std::sqrt(differences_ / count) / size;
    // Until now, the baseline's RMS has stood in for that of the pair.
    if (worst_difference_ > 0 && !std::isinf(size))
      gap.worst = worst_difference_ / std::max(worst_size_, size);
    const auto over = [](double figure, double limit) {
      return figure == 0 ? 0 : std::min(figure / limit, kUnequalDistance);
    };
    gap.distance = std::max(
        {over(gap.rms, yardstick_.rms_limit), over(gap.worst, yardstick_.worst_limit), least_distance_});
    return gap;
  }

 private:
  void take_unlike_specials() {
    const auto is_finite = [](Special one) { return one == Special::kNone || one == Special::kFill; };
    least_distance_ = std::max(least_distance_, kUnequalDistance);
    for (std::size_t at = 0; at < first_.values().size() && !std::isinf(least_distance_); ++at) {
      const Special one = first_.special_at(at);
      const Special other = second_.special_at(at);
      if (one != other && !(is_finite(one) && is_finite(other))) least_distance_ = INFINITY;
    }
  }

  void take_row(std::span<const double> one, std::span<const double> other) {
    const PairSums sums = sum_pair(one, other, worst_, floor_);
    if (sums.beyond == 0) return;
    const double of_row = std::sqrt(sums.squared_sizes / static_cast<double>(one.size()));
    if (of_row > floor_ && sum_pair(one, other, worst_, of_row).beyond == 0) return;
    for (std::size_t at = 0; at < one.size(); ++at) {
      const double difference = std::abs(one[at] - other[at]);
      const double size = std::max({std::abs(one[at]), std::abs(other[at]), of_row});
      if (difference <= worst_ * std::max(size, floor_)) continue;
      worst_ = difference / std::max(size, floor_);
      worst_difference_ = difference;
      worst_size_ = size;
    }
  }

  const Yardstick& yardstick_;
  const ArrayReader& first_;
  const ArrayReader& second_;
  double floor_;
  double differences_ = 0;
  double sizes_ = 0;
  double worst_ = 0;
  double worst_difference_ = 0;
  double worst_size_ = 0;
  double least_distance_ = 0;
};

}  // namespace

std::vector<AnswerGap> measure_arrays(AnswerFiles& files, const Yardstick& yardstick,
                                      std::span<const AnswerPair> pairs) {
  std::map<std::string, ArrayReader> readers;
  const auto reader_of = [&](const Answer* array) -> const ArrayReader& {
    return readers.try_emplace(array->hash, files, *array, yardstick.preparation).first->second;
  };
  std::vector<GapMeter> meters;
  for (const auto& [first, second] : pairs)
    meters.emplace_back(yardstick, reader_of(first), reader_of(second));
  const auto advance = [](auto& entry) { return entry.second.next(); };
  while (!readers.empty() && std::all_of(readers.begin(), readers.end(), advance)) {
    for (GapMeter& meter : meters) meter.take_block();
  }
  std::vector<AnswerGap> gaps;
  gaps.reserve(meters.size());
  for (const GapMeter& meter : meters) gaps.push_back(meter.gap());
  return gaps;
}

}  // namespace sweepd
