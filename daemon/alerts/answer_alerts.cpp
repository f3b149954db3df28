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
  std::map<SeriesKey, std::vector<std::pair<Alert*, AlertedSeries*>>> alerted;
  for (Alert& alert : known) {
    for (AlertedSeries& one : alert.series) {
      if (!one.recovered_in) alerted[one].emplace_back(&alert, &one);
    }
  }
  for (const JudgedAnswer& answer : tonight) {
    // Generated texts that are mended still diverge, and so are never alike.
    const bool is_back = answer.first_run == 0 && !answer.seems_different() && answer.remedy.empty();
    bool is_known = false;
    for (const auto& [alert, own] : alerted[series_of_answer(answer)]) {
      is_known |= alert->is_live() || alert->first_run == answer.first_run;
      if (!alert->is_live() || !is_back) continue;
      own->recovered_in = run;
      changed.insert(alert);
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
  const std::set<SeriesKey> alerted(alert.series.begin(), alert.series.end());
  std::erase_if(own, [&](const AnswerView& one) {
    return !alerted.contains(series_of_answer({one.job, one.cell, one.name}));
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
