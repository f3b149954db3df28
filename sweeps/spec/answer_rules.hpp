// What a job says of its answers.
#pragma once

#include <array>
#include <compare>
#include <optional>

#include "base/types.hpp"

namespace sweepd {

/// The name of the answer that a job prints.
constexpr const char* kPrintedAnswer = "stdout";
/// Where the supervisor leaves it, in the folder of answers.
constexpr const char* kPrintedAnswerFile = ".stdout";
/// Between a file's name and that of an array within it.
constexpr char kMemberMark = ':';
constexpr Bytes kMaxTextAnswerSize = 16 * kMiB;

/// What names an answer within a config.
struct AnswerKey {
  std::string job;
  std::string cell;
  std::string name;

  auto operator<=>(const AnswerKey&) const = default;  // NOLINT(modernize-use-nullptr): it has no 0.

  /// For a type that is derived from this one.
  [[nodiscard]] const AnswerKey& key() const { return *this; }
};

enum class Precision { kFp64, kFp32, kTf32, kFp16, kBf16 };
constexpr auto names_of(Precision /*tag*/) { return std::array{"fp64", "fp32", "tf32", "fp16", "bf16"}; }

/// An entry of a job's `answers:`.
struct AnswerRule {
  std::string pattern;
  std::optional<double> tolerance;
  std::optional<Precision> as;
  std::optional<bool> ignore;
};
SWEEPD_DECLARE_JSON(AnswerRule);

/// An array within a file is matched by its own name, by the file's, or by both together.
bool matches_answer(const std::string& pattern, const std::string& name);

/// What all the rules that match say together. Later ones win.
AnswerRule rule_for_answer(const std::vector<AnswerRule>& rules, const std::string& name);

/// Whether they make an answer of what the job prints.
bool names_printed_answer(const std::vector<AnswerRule>& rules);

}  // namespace sweepd
