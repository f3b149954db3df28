// What has been concluded of a run's answers. No text here quotes a file of $SWEEP_ANSWERS, since reports and
// comments show it.
#pragma once

#include <array>
#include <set>

#include "sweeps/spec/answer_rules.hpp"
#include "sweeps/spec/series_key.hpp"
#include "sweeps/spec/series_rules.hpp"

namespace sweepd {

/// Worst first.
enum class AnswerVerdict { kDifferent, kUnstable, kUnknown, kClose, kIdentical };
constexpr auto names_of(AnswerVerdict /*tag*/) {
  return std::array{"different", "unstable", "unknown", "close", "identical"};
}

/// Where an answer stands among series, as in an alert or a bisection, this is its metric.
constexpr const char* kAnswerMetric = "answer";
/// The same for a score that a bisection follows by its value.
constexpr const char* kAnswerScoreMetric = "answer_score";

inline SeriesKey series_of_answer(const AnswerKey& key) {
  return {.job = key.job, .cell = key.cell, .benchmark = key.name, .metric = kAnswerMetric};
}

struct ScoreChange {
  double baseline_value = 0;
  double value = 0;
  Better better = Better::kHigher;
  // The interval of the change, and the chance of one as large. Absent if the score's noise is not known.
  std::optional<double> low;
  std::optional<double> high;
  std::optional<double> p;

  [[nodiscard]] double change() const { return value - baseline_value; }
  [[nodiscard]] double loss() const { return better == Better::kLower ? change() : -change(); }
};
SWEEPD_DECLARE_JSON(ScoreChange);

struct JudgedAnswer : AnswerKey {
  std::string config;
  AnswerVerdict verdict = AnswerVerdict::kUnknown;
  std::string note;
  /// What a user can do about one that keeps the gate undecided. Empty for any other.
  std::string remedy;
  bool lacks_rounds = false;  ///< It would be different, if enough launches had shown it.
  bool lacks_files = false;
  bool lacks_questions = false;  ///< That the baseline has a score for.
  std::optional<ScoreChange> score;
  // Of an array, in epsilons of the type that it is judged as.
  std::optional<double> rms;
  std::optional<double> worst;
  double allowance = 1;
  /// The names of two files that show the difference. The baseline's is first.
  Strings pair;
  /// For what was printed: the lines that differ, each after a "-" for the baseline or a "+".
  Strings lines;
  // Against the accepted answers of its line.
  std::int64_t last_good_run = 0;
  std::int64_t first_run = 0;

  [[nodiscard]] bool is_alike() const { return verdict >= AnswerVerdict::kClose; }
  [[nodiscard]] bool seems_different() const { return verdict < AnswerVerdict::kUnknown || lacks_rounds; }
};
SWEEPD_DECLARE_JSON(JudgedAnswer);

/// A cell whose answers are not those of the first value of one of its matrix keys.
struct UnlikeSetting {
  std::string config;
  std::string job;
  std::string cell;
  std::string key;
  std::string why;           ///< That other cell, and then what differs.
  bool is_unjudged = false;  ///< They could not be compared.
  /// That other cell, if the two have had too few launches to show how much their own answers vary.
  std::string unproven_against;
};
SWEEPD_DECLARE_JSON(UnlikeSetting);

struct RunAnswers {
  std::vector<JudgedAnswer> against_baseline;
  /// Of the baseline config.
  std::vector<JudgedAnswer> against_accepted;
  std::int64_t accepted_run = 0;  ///< The night that had those.
  bool is_on_own_line = false;    ///< Then a difference from them is an alert.
  /// For `ab`: the sides that each print one steady text, which differ. That fails no gate.
  std::vector<JudgedAnswer> printed;
  std::vector<UnlikeSetting> settings;
  std::set<std::string> whole_jobs;  ///< All their tasks have succeeded.
  // What is to be cleared away once this is stored.
  std::set<std::string> kept_files;  ///< Of those on the run's shelf.
  std::int64_t replaced_run = 0;     ///< The night that had the line's accepted answers until now, or 0.
};
SWEEPD_DECLARE_JSON(RunAnswers);

}  // namespace sweepd
