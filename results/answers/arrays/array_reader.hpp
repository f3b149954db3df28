#pragma once

#include <optional>

#include "results/answers/arrays/element_type.hpp"
#include "results/answers/shelf.hpp"

namespace sweepd {

/// How the values of one answer's arrays are prepared, the same for every launch.
struct Preparation {
  double scale = 1;            ///< A power of two that keeps their squares within a double's range.
  std::optional<double> fill;  ///< Of a mask.
};

/// What takes no part in the sums, and must match instead.
enum class Special : std::uint8_t { kNone, kNan, kInfinity, kMinusInfinity, kFill };

/// Gives an array as doubles, a block at a time. A block has whole rows, or a part of one long row. An array
/// of a type that has no numbers is one row of its bytes.
class ArrayReader {
 public:
  static constexpr std::size_t kBlockSize = 8192;

  ArrayReader(AnswerFiles& files, const Answer& array, Preparation preparation = {});

  /// False at the end.
  bool next();

  [[nodiscard]] const ElementType& type() const { return type_; }
  [[nodiscard]] std::uint64_t count() const { return count_; }
  [[nodiscard]] std::uint64_t row_length() const { return row_length_; }
  /// Of the block, in the array.
  [[nodiscard]] std::uint64_t start() const { return start_; }
  /// With zero in place of each special one.
  [[nodiscard]] std::span<const double> values() const { return values_; }
  /// One for each value, or empty if the block has none.
  [[nodiscard]] const std::vector<Special>& specials() const { return specials_; }
  [[nodiscard]] Special special_at(std::size_t at) const {
    return specials_.empty() ? Special::kNone : specials_[at];
  }

 private:
  void set_specials_aside();

  AnswerFiles& files_;
  const Answer& array_;
  Preparation preparation_;
  const ElementType& type_;
  std::uint64_t count_;
  std::uint64_t row_length_;
  std::uint64_t start_ = 0;
  std::string bytes_;
  std::vector<double> values_;
  std::vector<Special> specials_;
};

/// A mask that is added to its values leaves them only near its fill.
inline bool is_near_fill(double value, double fill) { return value <= 0.98 * fill && value / 1.02 >= fill; }

/// Of two blocks, or two rows. A value's size is the larger magnitude of the two.
struct PairSums {
  double squared_differences = 0;
  double squared_sizes = 0;
  /// The values whose difference passes `limit` times their size, or times `floor` if that is more.
  double beyond = 0;
};
PairSums sum_pair(std::span<const double> first, std::span<const double> second, double limit, double floor);

}  // namespace sweepd
