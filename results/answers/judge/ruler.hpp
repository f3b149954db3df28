#pragma once

#include "results/answers/arrays/array_gaps.hpp"

namespace sweepd {

/// Measures the launches of one answer against each other, each pair at most once. A launch is null where it
/// lacks the answer.
class Ruler {
 public:
  /// `first` is the baseline's first launch that has it, or null.
  Ruler(AnswerFiles& files, const Answer* first, AnswerRule rule)
      : files_(&files), first_(first), rule_(std::move(rule)) {}

  /// All pairs of one launch from each, in as few readings as it can. gap() would read them pair by pair.
  void prepare(const AnswerLaunches& some, const AnswerLaunches& others);
  /// Scores are zero apart, since another test is for them.
  AnswerGap gap(const Answer* one, const Answer* other);
  double distance(const Answer* one, const Answer* other) { return gap(one, other).distance; }
  double widest(const AnswerLaunches& launches);

  /// Says how `other` differs from `one` beyond the allowance.
  std::string difference(const Answer* one, const Answer* other, double allowance);

  /// Whether they have one form. Where the job has stated a limit, two floating-point types count as one.
  [[nodiscard]] bool can_measure(const Answer* one, const Answer* other) const;
  const Yardstick& yardstick();
  /// Of an array, as spread_within_rows() has it. Infinite for any other answer.
  double spread_within_rows();
  /// Whether a pair could not be measured, as a file of it is gone. It then counts as unequal.
  [[nodiscard]] bool lacks_files() const { return lacks_files_; }

 private:
  /// Nothing if only their values can tell.
  std::optional<AnswerGap> plain_gap(const Answer* one, const Answer* other);
  void measure(std::span<const AnswerPair> pairs);

  AnswerFiles* files_;
  const Answer* first_;
  AnswerRule rule_;
  std::optional<Yardstick> yardstick_;
  std::optional<double> spread_within_rows_;
  std::map<std::pair<std::string_view, std::string_view>, AnswerGap> gaps_;  ///< By their hashes, in order.
  bool lacks_files_ = false;
};

/// Whether they have the same kind, shape and type, or both are null.
bool are_of_one_form(const Answer* one, const Answer* other);

}  // namespace sweepd
