#include "sweeps/spec/answer_rules.hpp"

#include <algorithm>

#include "base/json.hpp"
#include "sweeps/spec/series_rules.hpp"

namespace sweepd {

SWEEPD_DEFINE_JSON(AnswerRule, pattern, tolerance, as, ignore);

bool matches_answer(const std::string& pattern, const std::string& name) {
  const std::size_t mark = name.find(kMemberMark);
  if (matches_name(pattern, name)) return true;
  return mark != std::string::npos &&
         (matches_name(pattern, name.substr(0, mark)) || matches_name(pattern, name.substr(mark + 1)));
}

AnswerRule rule_for_answer(const std::vector<AnswerRule>& rules, const std::string& name) {
  AnswerRule all;
  for (const AnswerRule& rule : rules) {
    if (!matches_answer(rule.pattern, name)) continue;
    if (rule.tolerance) all.tolerance = rule.tolerance;
    if (rule.as) all.as = rule.as;
    if (rule.ignore) all.ignore = rule.ignore;
  }
  return all;
}

bool names_printed_answer(const std::vector<AnswerRule>& rules) {
  return std::ranges::count(rules, kPrintedAnswer, &AnswerRule::pattern) > 0;
}

}  // namespace sweepd
