// What one launch computed, as the database holds it. The values of an array or a text stay in a file, which
// is named after their hash.
#pragma once

#include <array>

#include "sweeps/spec/answer_rules.hpp"
#include "sweeps/spec/series_rules.hpp"

namespace sweepd {

// For one launch.
constexpr std::size_t kMaxAnswers = 10'000;
constexpr Bytes kMaxAnswersSize = 16 * kGiB;
constexpr std::size_t kMaxQuestions = 500'000;

enum class AnswerKind {
  kArray,
  kText,
  kScore,
  kGenerated,  ///< A model's texts. The value of each question says whether its text is not empty.
  kOpaque,     ///< Only equal bytes say anything of it.
  kBroken,
};
constexpr auto names_of(AnswerKind /*tag*/) {
  return std::array{"array", "text", "score", "generated", "opaque", "broken"};
}

/// By column. The last three hold short hashes, and are empty where the file has no such thing.
struct Questions {
  Strings ids;
  std::vector<double> values;
  std::vector<std::uint32_t> docs;
  std::vector<std::uint32_t> prompts;
  std::vector<std::uint32_t> responses;
};
SWEEPD_DECLARE_JSON(Questions);

struct ScoreTotal {
  double value = 0;
  std::size_t count = 0;         ///< Of its questions. 0 if it is not known.
  std::optional<double> spread;  ///< Of one question's score.
  bool is_count_least = false;   ///< The true count is a multiple of it.
};
SWEEPD_DECLARE_JSON(ScoreTotal);

using ArrayShape = std::vector<std::uint64_t>;

struct Answer {
  std::string name;
  AnswerKind kind = AnswerKind::kBroken;
  std::string hash;    ///< Of all that it is compared by. Empty for a broken one.
  std::string remark;  ///< How it was read, or why it could not be.
  // Of an array.
  std::string type;
  ArrayShape shape;
  Bytes size = 0;
  // Of a score. One that has no questions has only its total.
  Questions questions;
  ScoreTotal total;
  Better better = Better::kHigher;

  [[nodiscard]] bool has_file() const { return kind == AnswerKind::kArray || kind == AnswerKind::kText; }
  [[nodiscard]] bool is_of_questions() const {
    return kind == AnswerKind::kScore || kind == AnswerKind::kGenerated;
  }
};
SWEEPD_DECLARE_JSON(Answer);

/// One answer in each launch of a config, and null where a launch lacks it.
using AnswerLaunches = std::vector<const Answer*>;

/// "(512, 64)"
std::string shown_shape(const ArrayShape& shape);

}  // namespace sweepd
