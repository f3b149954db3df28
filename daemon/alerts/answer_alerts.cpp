#include "daemon/alerts/answer_alerts.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "daemon/alerts/findings.hpp"

namespace sweepd {
namespace {

AlertedSeries alerted_answer(const JudgedAnswer& answer, const RunSpec& spec) {
  AlertedSeries one{series_of_answer(answer), "{}"};
  for (const Cell& cell : spec.job(answer.job).cells) {
    if (cell_name(cell) == answer.cell) one.matrix = dump_json(matrix_json(cell));
  }
  one.difference = answer.note;
  return one;
}

}  // namespace

std::vector<Alert> alerts_on_answers(const std::vector<JudgedAnswer>& tonight, const RunSpec& spec,
                                     std::int64_t run, std::vector<Alert> known) {
  std::map<std::int64_t, Alert> fresh;  // By their first run.
  std::set<const Alert*> changed;
  for (const JudgedAnswer& answer : tonight) {
    bool is_known = false;
    for (Alert& alert : known) {
      const auto own = std::ranges::find(alert.series, series_of_answer(answer), &AlertedSeries::key);
      if (own == alert.series.end() || own->recovered_in) continue;
      is_known |= alert.is_live() || alert.first_run == answer.first_run;
      if (!alert.is_live() || !answer.is_alike()) continue;
      own->recovered_in = run;
      changed.insert(&alert);
    }
    if (is_known || answer.verdict != AnswerVerdict::kDifferent) continue;
    const Alert opening{.state = AlertState::kSuspected,
                        .line = spec.line().value_or(""),
                        .config = answer.config,
                        .last_good_run = answer.last_good_run,
                        .first_run = answer.first_run,
                        .raised_by = run,
                        .has_lasted = true,
                        .is_of_answers = true};
    fresh.try_emplace(answer.first_run, opening).first->second.series.push_back(alerted_answer(answer, spec));
  }
  std::vector<Alert> alerts;
  alerts.reserve(fresh.size() + changed.size());
  for (const auto& [first_run, alert] : fresh) alerts.push_back(alert);
  for (const Alert* alert : changed) alerts.push_back(*alert);
  return alerts;
}

void take_confirmation_of_answers(Alert& alert, const ComparisonView& comparison) {
  const std::string opening = formatted("Run {} ran the last good build beside the new one", comparison.run);
  std::vector<AnswerView> own = comparison.answers;
  std::erase_if(own, [&](const AnswerView& one) {
    return std::ranges::count(alert.series, series_of_answer({one.job, one.cell, one.name}),
                              &AlertedSeries::key) == 0;
  });
  if (!own.empty() && own.front().verdict == AnswerVerdict::kDifferent) {
    alert.state = AlertState::kConfirmed;
    alert.was_confirmed = true;
    alert.news.push_back(one_line(
        formatted("{}, and confirmed it: {} ({}).", opening, own.front().name, own.front().note), 1000));
    return;
  }
  if (own.size() < alert.series.size() || own.front().verdict < AnswerVerdict::kClose)
    return leave_unconfirmed(alert, opening + ", but could not tell whether their answers differ.");
  alert.inquiries.clear();
  // A score may fall by chance, which an array does not.
  if (std::ranges::all_of(
          own, [](const AnswerView& one) { return one.change && one.verdict == AnswerVerdict::kClose; })) {
    alert.state = AlertState::kNotReproduced;
    alert.news.push_back(opening + ", and their scores do not differ.");
    return;
  }
  leave_unconfirmed(
      alert,
      opening + ", and their answers agree. So the cause is the host, a file that the job reads, or a race.");
}

}  // namespace sweepd
