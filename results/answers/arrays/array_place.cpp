#include "results/answers/arrays/array_place.hpp"

#include <algorithm>
#include <cmath>

#include "base/format.hpp"
#include "base/text.hpp"

namespace sweepd {
namespace {

/// Some values of an array, by the rectangle around them. Its rows are counted through all leading axes.
struct Patch {
  std::uint64_t values = 0;
  std::uint64_t rows = 0;  ///< That have any.
  std::uint64_t first_row = 0;
  std::uint64_t last_row = 0;
  std::uint64_t first_column = UINT64_MAX;
  std::uint64_t last_column = 0;

  void add(std::uint64_t row, std::uint64_t first, std::uint64_t last, std::uint64_t count) {
    if (values == 0) first_row = row;
    if (values == 0 || row != last_row) ++rows;
    last_row = row;
    first_column = std::min(first_column, first);
    last_column = std::max(last_column, last);
    values += count;
  }
  [[nodiscard]] std::uint64_t height() const { return last_row - first_row + 1; }
  [[nodiscard]] std::uint64_t width() const { return last_column - first_column + 1; }
};

struct Damage {
  Patch beyond;
  Patch unlike_specials;
  bool is_of_mask = true;     ///< Of those specials: none is a NaN or an infinity.
  bool is_zero_there = true;  ///< The second array, in each value that is beyond.
  bool are_rows_zero = true;  ///< The same, in the whole of their rows.
  bool is_all_zero = true;
};

class DamageFinder {
 public:
  DamageFinder(AnswerFiles& files, const Yardstick& yardstick, const AnswerPair& pair, double allowance)
      : first_(files, *pair.first, yardstick.preparation),
        second_(files, *pair.second, yardstick.preparation),
        limit_(yardstick.worst_limit * allowance),
        floor_(std::max(yardstick.rms, yardstick.floor)) {}

  Damage find() {
    while (first_.next() && second_.next()) {
      if (first_.specials() != second_.specials()) take_specials();
      const std::span<const double> one = first_.values();
      const std::span<const double> other = second_.values();
      damage_.is_all_zero = damage_.is_all_zero && second_.specials().empty() && is_zero(other);
      if (sum_pair(one, other, limit_, floor_).beyond == 0) continue;
      const std::size_t length = std::min<std::uint64_t>(first_.row_length(), one.size());
      for (std::size_t start = 0; start + length <= one.size(); start += length)
        take_row(first_.start() + start, one.subspan(start, length), other.subspan(start, length));
    }
    return damage_;
  }

 private:
  static bool is_zero(std::span<const double> values) {
    return std::ranges::all_of(values, [](double value) { return value == 0; });
  }

  void take_specials() {
    for (std::size_t at = 0; at < first_.values().size(); ++at) {
      if (first_.special_at(at) == second_.special_at(at)) continue;
      const std::uint64_t column = (first_.start() + at) % first_.row_length() / first_.type().parts;
      damage_.unlike_specials.add((first_.start() + at) / first_.row_length(), column, column, 1);
      for (const Special one : {first_.special_at(at), second_.special_at(at)})
        damage_.is_of_mask &= one == Special::kNone || one == Special::kFill;
    }
  }

  void take_row(std::uint64_t start, std::span<const double> one, std::span<const double> other) {
    PairSums sums = sum_pair(one, other, limit_, floor_);
    const double floor = std::max(floor_, std::sqrt(sums.squared_sizes / static_cast<double>(one.size())));
    if (sums.beyond > 0 && floor > floor_) sums = sum_pair(one, other, limit_, floor);
    if (sums.beyond == 0) return;
    const auto is_beyond = [&](std::size_t at) {
      return std::abs(one[at] - other[at]) >
             limit_ * std::max({std::abs(one[at]), std::abs(other[at]), floor});
    };
    std::size_t first = 0;
    std::size_t last = one.size() - 1;
    while (first < last && !is_beyond(first)) ++first;
    while (last > first && !is_beyond(last)) --last;
    for (std::size_t at = first; at <= last && damage_.is_zero_there; ++at)
      damage_.is_zero_there = other[at] == 0 || !is_beyond(at);
    damage_.are_rows_zero = damage_.are_rows_zero && is_zero(other);
    const std::uint64_t column = start % first_.row_length();
    const std::size_t parts = first_.type().parts;
    damage_.beyond.add(start / first_.row_length(), (column + first) / parts, (column + last) / parts,
                       static_cast<std::uint64_t>(sums.beyond));
  }

  ArrayReader first_;
  ArrayReader second_;
  double limit_;
  double floor_;
  Damage damage_;
};

/// A patch in words, as the subject of a sentence.
struct PatchName {
  std::string text;  ///< Empty if its values are scattered.
  bool is_plural = false;
  bool is_of_rows = false;
};

class PatchNamer {
 public:
  explicit PatchNamer(const ArrayShape& shape) : shape_(shape) {
    for (std::size_t axis = 0; axis + 1 < shape.size(); ++axis) rows_ *= shape[axis];
  }

  [[nodiscard]] PatchName name(const Patch& patch) const {
    if (shape_.empty()) return {"its value"};
    if (patch.height() == 1 && patch.width() == 1) return {"the value at " + place_of(patch)};
    // Small values may be wrong too, and not show.
    if (5 * patch.values < patch.height() * patch.width() || is_everywhere(patch)) return {};
    const std::string columns = formatted("{} to {}", patch.first_column, patch.last_column);
    const std::string rows = formatted("{} to {}", row_name(patch.first_row), row_name(patch.last_row));
    if (shape_.size() == 1)
      return {patch.values < patch.width() ? formatted("{} of the values {}", patch.values, columns)
                                           : "the values " + columns,
              true};
    if (is_most(patch.width(), shape_.back()) && patch.height() == 1)
      return {"row " + row_name(patch.first_row), false, true};
    if (is_most(patch.width(), shape_.back()))
      return patch.rows == patch.height() ? PatchName{"rows " + rows, true, true} : PatchName();
    if (is_most(patch.height(), rows_) && patch.width() == 1)
      return {formatted("column {}", patch.first_column)};
    if (is_most(patch.height(), rows_)) return {"columns " + columns, true};
    if (patch.height() == 1)
      return {formatted("columns {} of row {}", columns, row_name(patch.first_row)), true};
    return {
        formatted("a tile of {} by {} (rows {}, columns {})", patch.height(), patch.width(), rows, columns)};
  }

  [[nodiscard]] bool is_everywhere(const Patch& patch) const {
    return !shape_.empty() && is_most(patch.rows, rows_) && is_most(patch.width(), shape_.back());
  }

  /// "in 3 of its 512 rows, from row 7 on"
  [[nodiscard]] std::string extent_of(const Patch& patch) const {
    if (shape_.size() < 2) return formatted("from {} to {}", patch.first_column, patch.last_column);
    return formatted("in {} of its {} rows, from row {} on", patch.rows, rows_, row_name(patch.first_row));
  }

 private:
  static bool is_most(std::uint64_t part, std::uint64_t whole) { return 10 * part >= 8 * whole; }

  [[nodiscard]] Strings indices_of(std::uint64_t row) const {
    Strings indices;
    for (std::size_t axis = shape_.size() - 1; axis-- > 0; row /= shape_[axis])
      indices.insert(indices.begin(), std::to_string(row % shape_[axis]));
    return indices;
  }

  [[nodiscard]] std::string row_name(std::uint64_t row) const {
    return shape_.size() == 2 ? std::to_string(row) : formatted("[{}]", join(indices_of(row), ", "));
  }

  [[nodiscard]] std::string place_of(const Patch& patch) const {
    Strings indices = indices_of(patch.first_row);
    indices.push_back(std::to_string(patch.first_column));
    return formatted("[{}]", join(indices, ", "));
  }

  const ArrayShape& shape_;
  std::uint64_t rows_ = 1;
};

/// Rounding to a type moves values by about a fifth of its epsilon, and computing in it by up to a few.
std::string size_of_difference(const Yardstick& yardstick, double rms) {
  struct Band {
    const Rounding& rounding;
    double from;
    double to;
  };
  for (const auto& [rounding, from, to] : {Band{kFp32Rounding, 0.1, 256}, Band{kFp16Rounding, 0.1, 1.5},
                                           Band{kBf16Rounding, 0.1, 2}, Band{kE4m3Rounding, 0.15, 0.5}}) {
    const bool is_coarser = yardstick.rounding != nullptr && rounding.epsilon > yardstick.rounding->epsilon;
    if (is_coarser && rms >= from * rounding.epsilon && rms < to * rounding.epsilon)
      return formatted("by about {}'s rounding ({} RMS)", rounding.name, shown_share(rms));
  }
  return formatted("by {} RMS", shown_share(rms));
}

std::string describe_specials(const Damage& damage, const PatchNamer& namer) {
  const Patch& patch = damage.unlike_specials;
  const char* what = damage.is_of_mask ? "masked" : "NaN or infinite";
  const PatchName name = namer.name(patch);
  if (!name.text.empty())
    return formatted("{} {} {} on one side only", name.text, name.is_plural ? "are" : "is", what);
  return formatted("{} values are {} on one side only, {}", patch.values, what, namer.extent_of(patch));
}

}  // namespace

std::string shown_share(double share) {
  if (share < 1e-6) return formatted("{:.1e}", share);
  return formatted("{:.{}f}%", 100 * share,
                   std::max(0, 1 - static_cast<int>(std::floor(std::log10(100 * share)))));
}

std::string where_arrays_differ(AnswerFiles& files, const Yardstick& yardstick, const AnswerPair& pair,
                                const AnswerGap& gap, double allowance) {
  const Damage damage = DamageFinder(files, yardstick, pair, allowance).find();
  const Patch& patch = damage.beyond;
  const ElementType* type = find_element_type(pair.first->type);
  if (type == nullptr) return formatted("{} of its {} bytes differ", patch.values, pair.first->size);
  const PatchNamer namer(pair.first->shape);
  if (damage.unlike_specials.values > 0) return describe_specials(damage, namer);
  if (damage.is_all_zero) return "it is all zeros";

  const PatchName name = patch.values == 0 ? PatchName() : namer.name(patch);
  const std::string size =
      gap.worst == 0 ? "" : formatted(", by {}{}", patch.values > 1 ? "up to " : "", shown_share(gap.worst));
  const char* is = name.is_plural ? "are" : "is";
  if (name.is_of_rows && damage.are_rows_zero) return formatted("{} {} all zeros", name.text, is);
  if (!name.text.empty() && damage.is_zero_there) return formatted("{} {} zero", name.text, is);
  if (!name.text.empty()) return formatted("{} {}{}", name.text, name.is_plural ? "differ" : "differs", size);
  if (gap.rms > 0 && (patch.values == 0 || (namer.is_everywhere(patch) && gap.rms > yardstick.rms_limit &&
                                            gap.rms > gap.worst / 50)))
    return "it differs everywhere, " + size_of_difference(yardstick, gap.rms);
  if (patch.values == 0) return "some of its values differ";
  return formatted("{} of its {} values {}, {}{}", patch.values, pair.first->size / type->size,
                   damage.is_zero_there ? "are zero" : "differ", namer.extent_of(patch),
                   damage.is_zero_there ? "" : size);
}

}  // namespace sweepd
