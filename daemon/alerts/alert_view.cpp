#include "daemon/alerts/alert_view.hpp"

#include "base/clock.hpp"

namespace sweepd {

std::vector<AlertView> alert_views(Store& store, const std::vector<Alert>& alerts) {
  std::vector<AlertView> views;
  for (const Alert& alert : alerts) {
    const RunRow first = store.runs.get(alert.first_run);
    AlertView view{
        alert.number, first.sweep,         first.submitter.name, unless_empty(alert.line),    alert.state,
        alert.config, alert.last_good_run, alert.first_run,      iso_time(first.submitted_at)};
    view.note = alert.note;
    if (first.ledger != 0) {
      const Ledger ledger = store.ledgers.get(first.ledger);
      view.history = ledger.place;
      view.kind = ledger.kind;
    }
    view.host_changes = alert.host_changes;
    view.build_changes = alert.build_changes;
    view.news = alert.news;
    view.follow_ups = alert.follow_ups;
    view.following_up = alert.is_under_way;
    const auto commit_of = [&](RunId run) {
      const StringMap commits = store.runs.commits(run);
      return unless_empty(value_or(commits, alert.config, store.runs.get(run).commit));
    };
    view.last_good_commit = commit_of(alert.last_good_run);
    view.bad_commit = commit_of(alert.raised_by);
    view.cause = unless_empty(alert.cause);
    if (!alert.culprit_packages.empty()) view.culprit = alert.culprit_packages;
    if (!alert.culprit_commit.empty()) view.culprit = alert.culprit_commit;
    for (const AlertedSeries& one : alert.series) {
      const JobCell place{alert.config, one.job, one.cell, parse_json(one.matrix)};
      view.benchmarks.push_back({place, one.benchmark, one.variant, one.metric, one.unit,
                                 one.value || alert.is_of_answers ? Verdict::kRegressed : Verdict::kMissing,
                                 one.ratio(), one.level, one.value, one.recovered_in.has_value(),
                                 one.failures, alert.is_of_answers ? Text(one.difference) : Text()});
    }
    views.push_back(std::move(view));
  }
  return views;
}

}  // namespace sweepd
