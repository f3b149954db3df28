#include "daemon/compare/cli.hpp"
#include "base/table.hpp"
#include "base/text.hpp"
#include "daemon/alerts/alert_text.hpp"
#include "daemon/alerts/feature.hpp"
#include "daemon/api/tones.hpp"
#include "daemon/place/cli.hpp"
#include "daemon/run_cli/follow.hpp"
#include "daemon/run_cli/presenter.hpp"
#include "daemon/run_cli/submitting.hpp"

namespace sweepd {
namespace {

std::string with_advice(const AlertView& alert) {
  const std::string latest = alert.following_up ? formatted(" Run {} follows it up.", alert.follow_ups.back())
                             : alert.news.empty() ? ""
                                                  : " " + alert.news.back();
  return one_line(formatted("{}{} '{}' accepts the new {}.", alert_sentence(alert), latest,
                            ack_command(alert), alert.is_of_answers() ? "answers" : "level"),
                  2000);
}

class AlertsAccount : public Presenter {
 public:
  void present(const RunView& run, Presentation& shown) override {
    for (const AlertView& alert : run.sections.get<AlertsSection>().alerts) {
      shown.below += with_advice(alert) + "\n";
      shown.markdown_items += "- " + markdown_text(alert_sentence(alert)) + "\n";
    }
  }

  void conclude(Session& session, RunView& run, Presentation& shown) override {
    if (!shown.fails_gate) return;
    for (const AlertView& alert : run.sections.get<AlertsSection>().alerts) {
      shown.failures.push_back(alert_sentence(alert));
      if (session.json) shown.closing_sentences.push_back(with_advice(alert));
    }
  }
};

/// The gate of a run that suspects a loss is not known before that has been measured again.
class ConfirmationWait : public Presenter {
 public:
  bool settle(Client& client, const RunView& run) override {
    const bool is_kept = run.sections.get<PlaceSection>().history.has_value();
    if ((!is_kept && !run.sections.get<GateOptions>().fail_on_regression) ||
        run.state == RunState::kCancelled)
      return false;
    // One confirmation may lead to another.
    for (std::set<std::int64_t> followed;;) {
      const std::vector<std::int64_t> runs = client.call(AwaitConfirmations{run_name(run.id)});
      if (runs.empty() || !followed.insert(runs.front()).second) return !followed.empty();
      if (client.call(ShowRun{run_name(runs.front())}).label.starts_with("confirm")) {
        tell(formatted("A loss is suspected. Run {} measures the last good build beside the new one.",
                       runs.front()));
      } else {
        tell(formatted("Run {} follows an alert up.", runs.front()));
      }
      if (!follow_run(client, {run_name(runs.front()), true})) return true;
    }
  }
};

void tell_of_failing_alerts(Client& client, const ComparisonView& comparison) {
  if (comparison.gate.alerts.empty()) return;
  const RunView run = client.call(ShowRun{run_name(comparison.run)});
  for (const AlertView& alert : run.sections.get<AlertsSection>().alerts) tell(with_advice(alert));
}

std::string describe_alerts(const std::vector<AlertView>& alerts) {
  Table table({"ALERT", "SWEEP", "CONFIG", "STATE", "SINCE", "CULPRIT", "BENCHMARKS"});
  table.say_once({"SWEEP", "CONFIG", "CULPRIT"});
  table.paint("STATE", tone_of);
  std::string news;
  for (const AlertView& alert : alerts) {
    table.add({std::to_string(alert.id),
               alert.sweep + (alert.branch ? " (" + *alert.branch + ")" : "") +
                   (alert.kind ? " on " + *alert.kind : ""),
               alert.config, std::string(name_of(alert.state)),
               formatted("run {}, {}", alert.first_run, alert.since.substr(0, 10)), shown_culprit(alert),
               alerted_benchmarks(alert)});
    Strings lines = alert.news;
    if (!alert.host_changes.empty() && alert.state != AlertState::kNotReproduced)
      lines.insert(lines.begin(), "The host changed too: " + describe(alert.host_changes) + ".");
    if (alert.following_up) lines.push_back(formatted("Run {} follows it up.", alert.follow_ups.back()));
    for (const std::string& line : lines)
      news += one_line(formatted("Alert {}: {}", alert.id, line), 2000) + "\n";
  }
  const auto is_still_open = [](const AlertView& alert) { return is_open(alert.state); };
  const auto open = static_cast<std::size_t>(std::ranges::count_if(alerts, is_still_open));
  std::string text =
      formatted("{} {} open.\n\n{}", count_of(open, "alert"), open == 1 ? "is" : "are", table.text());
  if (!news.empty()) text += "\n" + news;
  if (open == 0) return text;
  const AlertView& oldest = *std::ranges::find_if(alerts, is_still_open);
  return text + one_line(formatted("Mend it, or accept it with '{}'.", ack_command(oldest)), 2000) + "\n";
}

struct AlertsOptions {
  Text sweep;
  Text user;
  Text history;
  bool all = false;
};

int command_alerts(AlertsOptions& given, Session& session) {
  Client& client = session.client();
  std::vector<AlertView> alerts;
  if (given.history) {
    for (const auto& [sweep, ledger] : open_history(client, *given.history, given.sweep, false))
      append(alerts, client.call(ListAlerts{sweep, std::nullopt, given.all}));
    std::ranges::sort(alerts, {}, &AlertView::id);
  } else {
    alerts = client.call(ListAlerts{sweep_named(given.sweep), given.user, given.all});
  }
  session.show(alerts, !alerts.empty() ? describe_alerts(alerts)
                       : given.all     ? "There has been no alert.\n"
                                       : "No alert is open.\n");
  return 0;
}

int command_ack(AcknowledgeAlerts& request, Session& session, const Presenters& presenters) {
  Client& client = session.client();
  const std::vector<AlertView> alerts = client.call(request);
  for (const AlertView& alert : alerts) {
    // For its message.
    if (alert.history) presenters.settle(client, client.call(ShowRun{run_name(alert.first_run)}));
  }
  std::string text;
  for (const AlertView& alert : alerts)
    text += formatted("Alert {} is {}{}.\n", alert.id,
                      alert.state == AlertState::kAcknowledged ? "" : "already ", name_of(alert.state));
  session.show(alerts, text);
  return 0;
}

}  // namespace

void add_confirmation_wait(Presenters& presenters) { presenters.add<ConfirmationWait>(); }

void add_alerts_presenter(Presenters& presenters) { presenters.add<AlertsAccount>(); }

void add_alert_commands(CommandLine& line, Presenters& presenters, CompareCommand& compare) {
  compare.follow_ups.emplace_back([&compare](Client& client, const ComparisonView& comparison) {
    if (compare.gate.fail_on_regression) tell_of_failing_alerts(client, comparison);
  });
  auto [listing, given] = line.add(
      {"alerts", "List the regressions that nobody has dealt with", "alerts nightly --all"}, command_alerts);
  listing.value("SWEEP", "", given.sweep, "Its folder, or its name; default all sweeps")
      .flag("--all", given.all, "Also those that have ended")
      .value("--user", "NAME", given.user, "Whose sweep, where several people have one of that name");
  add_history_option(listing, given.history);
  auto [acking, request] =
      line.add({"ack", "Accept an alert's new level", "ack 3 --note 'the price of the new allocator'"},
               command_ack, presenters);
  acking.words("ID", "", 0, request.ids, "One or more alerts").value("--note", "TEXT", request.note, "Why");
  add_history_option(acking, request.history);
}

}  // namespace sweepd
