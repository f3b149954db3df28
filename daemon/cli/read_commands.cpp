#include <poll.h>

#include "base/text.hpp"
#include "base/units.hpp"
#include "daemon/cli/commands.hpp"
#include "daemon/cli/comparison_text.hpp"
#include "daemon/cli/follow.hpp"
#include "daemon/cli/output.hpp"
#include "daemon/cli/run_table.hpp"
#include "daemon/cli/uploading.hpp"
#include "results/csv.hpp"

namespace sweepd {
namespace {

constexpr std::int64_t kRunsShown = 20;
constexpr int kFollowMilliseconds = 250;

std::string describe_queue(const Json& status) {
  Table table({"RUN", "SWEEP", "LABEL", "USER", "STATE", "PROGRESS"});
  for (const Json& run : status.at("queue")) {
    table.add({shown(run.at("id")), shown(run.at("sweep")), shown(run.at("label")), shown(run.at("user")),
               shown(run.at("state")), run.at("state") == "running" ? describe_progress(run) : ""});
  }
  const std::string held = status.at("held").is_null()
                               ? ""
                               : "The queue is held: " + one_line(shown(status.at("held")), 1000) + "\n";
  std::string outbox;
  for (const Json& upload : status.value("outbox", Json::array()))
    outbox += formatted("Run {}: {}\n", shown(upload.at("run")), describe_upload(upload));
  return held + (table.empty() ? "Nothing is queued or running.\n" : table.text()) + outbox;
}

/// Joins the pieces of each step's log under its title.
class LogPrinter {
 public:
  explicit LogPrinter(bool as_json) : as_json_(as_json) {}

  void add(const Json& piece) {
    const std::string data = from_base64(piece.at("data").get<std::string>());
    if (current_.is_null() || current_.at("step") != piece.at("step")) start(piece);
    as_json_ ? void(current_.at("text").get_ref<std::string&>().append(data)) : print(data);
    is_mid_line_ = !data.ends_with('\n');
  }

  void finish() {
    close();
    if (as_json_) array_.finish();
  }

 private:
  void start(const Json& piece) {
    close();
    current_ = piece;
    current_.erase("data");
    current_["text"] = "";
    if (!as_json_) print("==> " + one_line(shown(piece.at("title"))) + " <==\n");
  }

  void close() {
    if (as_json_ && !current_.is_null()) array_.add(current_);
    if (!as_json_ && is_mid_line_) print("\n");
  }

  bool as_json_;
  JsonArrayPrinter array_;
  Json current_;
  bool is_mid_line_ = false;
};

Json results_request(const Arguments& arguments, bool main_only) {
  return {{"run", arguments.run}, {"main", main_only}, {"all_attempts", arguments.all_attempts}};
}

void print_results_csv(Client& client, const Arguments& arguments) {
  const Strings columns{"config", "job",  "matrix", "shard",   "round",   "benchmark", "metric",
                        "value",  "unit", "better", "partial", "variant", "node",      "gpu"};
  std::string text = join(columns, ",") + "\n";
  for_each_measurement(client, results_request(arguments, false), [&](Json row) {
    if (row.value("direction", "") == "unknown") row["better"] = "";
    Strings cells;
    for (const std::string& column : columns)
      cells.push_back(row.at(column).is_number() ? shown(row.at(column)) : csv_text(shown(row.at(column))));
    text += join(cells, ",") + "\n";
    if (text.size() > 64 * kKiB) print(std::exchange(text, {}));
  });
  print(text);
}

void print_results_table(Client& client, const Arguments& arguments) {
  Table table({"CONFIG", "JOB", "ROUND", "BENCHMARK", "METRIC", "VALUE"});
  for_each_measurement(client, results_request(arguments, !arguments.all), [&](const Json& row) {
    table.add({shown(row.at("config")), shown_job(row), shown(row.at("round")), shown_benchmark(row, false),
               shown(row.at("metric")),
               format_quantity(row.at("value"), row.at("unit")) + (row.at("disturbed") ? " (disturbed)"
                                                                   : row.at("partial") ? " (partial)"
                                                                                       : "")});
  });
  table.empty() ? tell("The run has no measurements.") : print(table.text());
}

}  // namespace

int command_status(const Arguments& arguments) {
  Client client(arguments.socket);
  const bool is_of_run = !arguments.run.empty();
  const Json status = client.call("status", is_of_run ? Json{{"run", arguments.run}} : Json::object());
  if (is_of_run && !arguments.json) tell_warnings(status.at("warnings"));
  arguments.json ? print_json(status)
                 : print(is_of_run ? describe_run(client, status) : describe_queue(status));
  return 0;
}

int command_list(const Arguments& arguments) {
  Client client(arguments.socket);
  const std::int64_t wanted =
      arguments.limit.value_or(arguments.all || arguments.json ? INT64_MAX : kRunsShown);
  Json runs = Json::array();
  for (Json request = Json::object(); std::cmp_less(runs.size(), wanted);
       request["before"] = runs.back().at("id")) {
    request["limit"] = wanted - static_cast<std::int64_t>(runs.size());
    const Json page = client.call("list", request);
    if (page.empty()) break;
    runs.insert(runs.end(), page.begin(), page.end());
  }
  Table table({"RUN", "SWEEP", "LABEL", "USER", "STATE", "TASKS", "SUBMITTED", "TOOK"});
  for (const Json& run : runs) {
    table.add({shown(run.at("id")), shown(run.at("sweep")), shown(run.at("label")), shown(run.at("user")),
               shown(run.at("state")), shown(run.at("tasks_done")) + "/" + shown(run.at("tasks_total")),
               shown(run.at("submitted_at")), shown_time(run.at("elapsed"))});
  }
  arguments.json ? print_json(runs) : print(table.empty() ? "There are no runs yet.\n" : table.text());
  return 0;
}

int command_logs(const Arguments& arguments) {
  Client client(arguments.socket);
  LogPrinter printer(arguments.json);
  for (Json request{{"run", arguments.run},
                    {"config", arguments.config},
                    {"job", arguments.job},
                    {"follow", arguments.follow}};
       ;) {
    const Json page = client.call("logs", request);
    for (const Json& piece : page.at("pieces")) printer.add(piece);
    for (const char* key : {"run", "step", "offset"}) request[key] = page.at(key);
    if (page.at("more")) continue;
    if (!arguments.follow || page.at("ended")) break;
    poll(nullptr, 0, kFollowMilliseconds);
  }
  printer.finish();
  return 0;
}

int command_results(const Arguments& arguments) {
  if (arguments.json && arguments.csv) fail(Fault::kInput, "choose one of --json and --csv");
  if (arguments.v3 && arguments.csv) fail(Fault::kInput, "choose one of --v3 and --csv");
  Client client(arguments.socket);
  if (arguments.v3) {
    const std::string lines = client.call("v3", client.with_submitter({{"run", arguments.run}}));
    print(arguments.json ? "[" + join(split(lines, '\n'), ",\n") + "]\n" : lines);
  } else if (arguments.json) {
    JsonArrayPrinter array;
    for_each_measurement(client, results_request(arguments, false), [&](const Json& row) { array.add(row); });
    array.finish();
  } else {
    arguments.csv ? print_results_csv(client, arguments) : print_results_table(client, arguments);
  }
  return 0;
}

}  // namespace sweepd
