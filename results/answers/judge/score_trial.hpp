// One score of two configs, question by question where they have questions, and else by its totals.
#pragma once

#include <span>

#include "results/answers/answer.hpp"
#include "results/answers/judge/deals.hpp"
#include "results/answers/judged.hpp"

namespace sweepd {

class ScoreTrial {
 public:
  /// Every launch has the score.
  ScoreTrial(const AnswerLaunches& baseline, const AnswerLaunches& config);

  [[nodiscard]] const ScoreChange& change() const { return change_; }
  [[nodiscard]] bool is_paired() const { return !differences_.empty(); }
  /// Whether a loss is beyond the noise of the questions at the first risk, and beyond that of questions and
  /// launches together at the second. Both are two-sided.
  [[nodiscard]] bool shows_loss(double risk_of_questions, double risk_of_both) const;
  /// The size of the change that a deal of the first launches makes, in a unit that no deal changes.
  [[nodiscard]] double size_in_deal(const Deal& deal) const;
  /// How many of the config's launches have lost far more than any noise could.
  [[nodiscard]] std::size_t collapses(double tolerance) const;

  // Counts of questions.
  std::size_t paired = 0;
  std::size_t lost = 0;
  std::size_t gained = 0;
  std::size_t lacking = 0;     ///< In every launch of the config, and in none of the baseline's.
  std::size_t added = 0;       ///< The other way round.
  std::size_t fitful = 0;      ///< In some launches of one side.
  std::size_t other_docs = 0;  ///< Their ids are the same, and their documents are not.
  std::size_t other_prompts = 0;
  /// The fewest and the most that have the same response in two launches, across the sides and within the
  /// baseline.
  std::pair<std::size_t, std::size_t> equal_across{SIZE_MAX, 0};
  std::pair<std::size_t, std::size_t> equal_within{SIZE_MAX, 0};

 private:
  using Places = std::vector<std::size_t>;  ///< Of one question, in each launch.

  [[nodiscard]] std::vector<Places> pair_questions();
  void take_questions(const std::vector<Places>& questions);
  void count_equal_responses(const std::vector<Places>& questions);
  void take_totals();
  [[nodiscard]] std::span<const double> means_of(bool of_config) const;

  AnswerLaunches all_;
  std::size_t baseline_launches_;
  std::vector<double> means_;        ///< Of each launch.
  std::vector<double> differences_;  ///< For each question, between the sides' means.
  std::optional<double> error_;      ///< Of the change.
  double unit_ = 0;
  bool are_shares_ = false;  ///< Every question has a score from 0 to 1.
  ScoreChange change_;
};

/// The two-sided chance of so large a sum, if each sign were the toss of a coin. With equal sizes it is
/// McNemar's exact test.
double chance_of_signs(const std::vector<double>& differences);

}  // namespace sweepd
