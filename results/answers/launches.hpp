#pragma once

#include <memory>

#include "results/answers/answer.hpp"

namespace sweepd {

/// A launch's answers, in the order of their names. Launches with equal answers share one list.
using AnswerList = std::shared_ptr<const std::vector<Answer>>;

/// Null if it has none of that name.
const Answer* find_answer(const AnswerList& list, const std::string& name);

/// The launches of one config that succeeded, by job and cell, in the order of their rounds.
struct ConfigAnswers {
  std::map<std::pair<std::string, std::string>, std::vector<AnswerList>> places;
  /// As in an import. Then a file that lacks an answer is no launch of it, and nor is the total beside its
  /// questions.
  bool are_launches_files = false;

  /// Empty if that job and cell has no launch.
  [[nodiscard]] AnswerLaunches of(const AnswerKey& key) const;
  [[nodiscard]] std::vector<AnswerKey> keys() const;
};

}  // namespace sweepd
