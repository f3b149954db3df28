#pragma once

#include "results/answers/answer.hpp"

namespace sweepd {

struct ScoredQuestion {
  std::string id;
  double value = 0;
  std::uint32_t doc = 0;
  std::uint32_t prompt = 0;
  std::uint32_t response = 0;
};

/// Puts them in the order of their ids, so that the order of a file's lines is no difference. An id that
/// comes several times gets their mean.
Answer answer_of_questions(std::string name, AnswerKind kind, std::vector<ScoredQuestion> questions);
Answer answer_of_total(std::string name, const ScoreTotal& total, Better better);

/// Of a number or a truth value. Nothing for anything else, which includes a bare NaN.
std::optional<double> score_in(const Json& value);

}  // namespace sweepd
