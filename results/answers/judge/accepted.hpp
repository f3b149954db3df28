// A line's accepted answers. They stay those of the night that first gave them, so that small steps cannot
// add up unseen, until somebody accepts others.
#pragma once

#include <functional>

#include "results/answers/judged.hpp"
#include "results/answers/launches.hpp"
#include "results/answers/shelf.hpp"

namespace sweepd {

struct AcceptedAnswer : AnswerKey {
  std::vector<Answer> launches;
  bool is_steady = false;  ///< Two launches have agreed, and none has strayed.
  std::int64_t last_good_run = 0;
  // While the line's answer is another one.
  std::int64_t first_bad_run = 0;
  std::vector<Answer> latest;  ///< Empty if it is missing.
};
SWEEPD_DECLARE_JSON(AcceptedAnswer);

struct AcceptedAnswers {
  std::string config;
  bool is_only_config = false;
  std::vector<AcceptedAnswer> answers;

  [[nodiscard]] std::set<std::string> file_names() const;
};
SWEEPD_DECLARE_JSON(AcceptedAnswers);

/// Makes the latest answer the accepted one, wherever `is_accepted` says that somebody has.
void take_acknowledgements(AcceptedAnswers& accepted,
                           const std::function<bool(const AcceptedAnswer&)>& is_accepted);

struct AnswersOfNight {
  std::int64_t run = 0;
  const ConfigAnswers& answers;
  std::function<AnswerRule(const AnswerKey&)> rule_of;
  /// If not, it is a change to the line, and not to blame for what differs there already.
  bool is_on_line = true;
  /// After a retry. Those answers have been taken into the accepted ones, and their files are gone.
  std::vector<JudgedAnswer> judged_before;
};

/// Judges the night, and brings `accepted` up to date. An answer that is new is accepted as it is.
std::vector<JudgedAnswer> judge_against_accepted(const AnswersOfNight& night, AcceptedAnswers& accepted,
                                                 AnswerFiles& files);

}  // namespace sweepd
