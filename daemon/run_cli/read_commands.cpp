
#include <poll.h>

#include "base/error.hpp"
#include "base/table.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "daemon/api/messages.hpp"
#include "daemon/api/tones.hpp"
#include "daemon/api/views.hpp"
#include "daemon/cli/command_line.hpp"
#include "daemon/cli/output.hpp"
#include "daemon/protocol/client.hpp"
#include "daemon/protocol/message.hpp"
#include "daemon/protocol/wire.hpp"
#include "daemon/run_cli/feature.hpp"
#include "daemon/run_cli/follow.hpp"
#include "daemon/run_cli/presenter.hpp"
#include "daemon/run_cli/results_csv.hpp"
#include "daemon/run_cli/run_table.hpp"
#include "sweeps/spec/states.hpp"

namespace sweepd {
namespace {

constexpr std::int64_t kRunsShown = 20;
constexpr int kFollowMilliseconds = 250;

std::string describe_queue(const QueueView& status, const Presenters& presenters) {
  Table table({"RUN", "SWEEP", "LABEL", "USER", "STATE", "PROGRESS"});
  for (const Progress& run : status.queue)
    table.add({std::to_string(run.id), run.sweep, run.label, run.user,
               std::string(name_of(run.state)) +
                   (run.priority == Priority::kNormal ? "" : formatted(" ({})", name_of(run.priority))),
               run.state == RunState::kRunning || !run.held ? describe_progress(run) : ""});
  std::string text = status.held ? "The queue is held: " + one_line(*status.held, 1000) + "\n" : "";
  text += table.empty() ? "Nothing is queued or running.\n" : table.text();
  for (const auto& presenter : presenters) text += presenter->describe_queue(status);
  return text;
}

int command_status(ShowRun& request, Session& session, const Presenters& presenters) {
  Client& client = session.client();
  if (request.run.text.empty()) {
    const QueueView status = client.call(ShowQueue());
    session.show(status, describe_queue(status, presenters));
    return 0;
  }
  RunView run = client.call(request);
  presenters.complete(client, run);
  if (session.json) {
    print_json(run);
  } else {
    tell_warnings(run.warnings);
    print_summary(describe_run(client, run, presenters.present(run)));
  }
  return 0;
}

struct ListOptions {
  std::optional<std::int64_t> limit;
  bool all = false;
};

int command_list(ListOptions& given, Session& session) {
  const std::int64_t wanted = given.limit.value_or(given.all || session.json ? INT64_MAX : kRunsShown);
  std::vector<RunSummary> runs;
  for (ListRuns request; std::cmp_less(runs.size(), wanted); request.before = runs.back().id) {
    request.limit = wanted - static_cast<std::int64_t>(runs.size());
    const std::vector<RunSummary> page = session.client().call(request);
    if (page.empty()) break;
    append(runs, page);
  }
  Table table({"RUN", "SWEEP", "LABEL", "USER", "STATE", "TASKS", "SUBMITTED", "TOOK"});
  table.say_once({"USER"});
  table.paint("STATE", tone_of);
  for (const RunSummary& run : runs)
    table.add({std::to_string(run.id), run.sweep, run.label, run.user, std::string(name_of(run.state)),
               formatted("{}/{}", run.tasks_done, run.tasks_total), run.submitted_at,
               run.elapsed ? format_elapsed(*run.elapsed) : ""});
  session.show(runs, table.empty() ? "There are no runs yet.\n" : table.text());
  return 0;
}

struct StepText : LoggedStep {
  std::string text;
  SWEEPD_FIELDS_AFTER(LoggedStep, text);
};

/// Joins the pieces of each step's log under its title.
class LogPrinter {
 public:
  explicit LogPrinter(bool as_json) : as_json_(as_json) {}

  void add(const LogPage::Piece& piece) {
    const std::string data = from_base64(piece.data);
    if (current_.step != piece.step) start(piece);
    if (as_json_) {
      current_.text.append(data);
    } else {
      print_log(data);
    }
    is_mid_line_ = !data.ends_with('\n');
  }

  void finish() {
    close();
    if (as_json_) array_.finish();
  }

 private:
  void start(const LoggedStep& step) {
    close();
    current_ = {step};
    if (!as_json_) print("==> " + one_line(step.title) + " <==\n");
  }

  void close() {
    if (as_json_ && current_.step != 0) array_.add(current_);
    if (!as_json_ && is_mid_line_) print("\n");
  }

  bool as_json_;
  JsonArrayPrinter array_;
  StepText current_;
  bool is_mid_line_ = false;
};

int command_logs(ReadLogs& request, Session& session) {
  LogPrinter printer(session.json);
  for (;;) {
    const LogPage page = session.client().call(request);
    for (const LogPage::Piece& piece : page.pieces) printer.add(piece);
    request.run = run_name(page.run);
    request.step = page.step;
    request.offset = page.offset;
    if (page.more) continue;
    if (!request.follow || page.ended) break;
    poll(nullptr, 0, kFollowMilliseconds);
  }
  printer.finish();
  return 0;
}

void print_results_csv(Client& client, const ReadResults& request) {
  std::string text = std::string(kResultColumns) + "\n";
  for_each_measurement(client, request, [&](const MeasurementView& row) {
    text += csv_row(row) + "\n";
    if (text.size() > 64 * kKiB) print(std::exchange(text, {}));
  });
  print(text);
}

void print_results_table(Client& client, const ReadResults& request) {
  Table table({"CONFIG", "JOB", "ROUND", "BENCHMARK", "METRIC", "VALUE"});
  table.say_once({"CONFIG", "JOB", "ROUND", "BENCHMARK", "METRIC"});
  for_each_measurement(client, request, [&](const MeasurementView& row) {
    table.add({row.config, row.shown_job(), std::to_string(row.round),
               with_variant(row.benchmark, row.variant), row.metric,
               format_quantity(row.value, row.unit) + (row.disturbed ? " (disturbed)"
                                                       : row.partial ? " (partial)"
                                                                     : "")});
  });
  if (table.empty()) {
    tell("The run has no measurements.");
  } else {
    print_summary(table.text());
  }
}

struct ResultsOptions : ReadResults {
  bool csv = false;
  bool all = false;
};

int command_results(ResultsOptions& given, Session& session, const Presenters& presenters) {
  if (session.json && given.csv) fail(Fault::kInput, "choose one of --json and --csv");
  for (const Presenters::ResultsForm& form : presenters.results_forms) {
    if (!form.is_chosen) continue;
    if (given.csv) fail(Fault::kInput, "choose one of {} and --csv", form.flag);
    form.print(session, given.run);
    return 0;
  }
  given.main = !session.json && !given.csv && !given.all;
  if (session.json) {
    JsonArrayPrinter array;
    for_each_measurement(session.client(), given, [&](const MeasurementView& row) { array.add(row); });
    array.finish();
  } else {
    if (given.csv) {
      print_results_csv(session.client(), given);
    } else {
      print_results_table(session.client(), given);
    }
  }
  return 0;
}

}  // namespace

void add_read_commands(CommandLine& line, Presenters& presenters) {
  auto [status, showing] =
      line.add({"status", "Show the queue, or one run", "status last"}, command_status, presenters);
  status.value("RUN", "", showing.run.text, "A run's id, or 'last'");

  auto [list, listing] = line.add({"list", "List runs, newest first", "list --limit 5"}, command_list);
  list.value("-n,--limit", "N", listing.limit, "At most this many; default 20, or all with --json")
      .flag("--all", listing.all, "Every run");

  auto [logs, reading] = line.add(
      {"logs", "Print the output of a run's hooks, installers and jobs", "logs last -f --config torch-2.4"},
      command_logs);
  logs.run(reading.run)
      .flag("-f,--follow", reading.follow, "Go on until the run ends")
      .value("--config", "NAME", reading.config, "Only this config's")
      .value("--job", "NAME", reading.job, "Only this job's");

  auto [results, given] =
      line.add({"results", "Print a run's measurements", "results last --csv > results.csv"}, command_results,
               presenters);
  for (Presenters::ResultsForm& form : presenters.results_forms)
    results.flag(form.flag, form.is_chosen, form.help);
  results.run(given.run)
      .flag("--csv", given.csv, "As CSV, with every metric")
      .flag("--all", given.all, "Every metric in the table, not just each benchmark's main one")
      .flag("--all-attempts", given.all_attempts,
            "Also from attempts that were run again, such as disturbed ones");
}

}  // namespace sweepd
