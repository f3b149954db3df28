// Rows over HTTP, in batches that are looked for before they are sent.

#include "base/hash.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "daemon/http/http.hpp"
#include "daemon/http/outcome.hpp"
#include "daemon/import/artifact_name.hpp"
#include "daemon/upload/delivery.hpp"
#include "daemon/upload/run_export.hpp"
#include "db/task_store.hpp"
#include "embedded/clickhouse.sql.hpp"
#include "results/formats/csv.hpp"
#include "results/formats/formats.hpp"
#include "results/measurement.hpp"
#include "sweeps/spec/ci.hpp"
#include "sweeps/spec/series_rules.hpp"

namespace sweepd {
namespace {

/// Well under one block, so that an insert is stored whole or not at all.
constexpr std::size_t kRowsPerBatch = 10'000;

class ClickHouse {
 public:
  explicit ClickHouse(Delivery& delivery) : delivery_(delivery), table_(delivery.target.table) {}

  void insert_once(const std::string& batch, const std::string& rows) {
    if (!has_batch(batch)) require(request_for(formatted("INSERT INTO {} FORMAT JSONEachRow", table_), rows));
  }

 private:
  bool has_batch(const std::string& batch) {
    const HttpRequest counting =
        request_for(formatted("SELECT count() FROM {} WHERE batch = '{}'", table_, batch), "");
    const HttpReply reply = delivery_.http.send(counting);
    if (reply.ok()) return parse_integer(trim(reply.body)).value_or(0) > 0;
    if (!contains(reply.body, "Code: 60")) refuse(counting, reply);
    require(request_for("", replace_all(kClickhouseSql, "sweepd_results", table_)));
    return false;
  }

  [[nodiscard]] HttpRequest request_for(const std::string& query, std::string body) const {
    const Variables& credentials = delivery_.request.credentials;
    const std::string& url = delivery_.target.url;
    // In the address, a query with no body is a GET, which ClickHouse keeps from changing anything.
    return {.method = body.empty() ? "GET" : "POST",
            .url = url + (contains(url, "?") ? "&" : "/?") + "query=" + url_encoded(query),
            .headers = {"Content-Type: text/plain"},
            .body = std::move(body),
            .user = value_or(credentials, "CLICKHOUSE_USER",
                             credentials.contains("CLICKHOUSE_PASSWORD") ? "default" : ""),
            .password = value_or(credentials, "CLICKHOUSE_PASSWORD")};
  }

  void require(const HttpRequest& request) {
    if (const HttpReply reply = delivery_.http.send(request); !reply.ok()) refuse(request, reply);
  }

  /// It answers 500 to mistakes that last, too.
  [[noreturn]] static void refuse(const HttpRequest& request, const HttpReply& reply) {
    TransferError error = failure_in(request, reply);
    const long code = reply.body.starts_with("Code: ") ? std::strtol(reply.body.c_str() + 6, nullptr, 10) : 0;
    if (std::set<long>{16, 26, 27, 47, 53, 62, 81, 117, 164, 497}.contains(code))
      error.outcome = Outcome::kRefused;
    if (std::set<long>{192, 193, 194, 516}.contains(code))
      throw TransferError(Outcome::kNeedsCredentials,
                          formatted("it needs CLICKHOUSE_USER and CLICKHOUSE_PASSWORD: {}", error.what()));
    throw TransferError(error);
  }

  Delivery& delivery_;
  const std::string& table_;
};

/// The rows of one source, cut into batches that are named by `token`.
class Batches {
 public:
  Batches(Delivery& delivery, const Json& common, std::string token)
      : delivery_(delivery), common_(dump_json(common).substr(1)), token_(std::move(token)) {}

  void add(Json row) {
    if (count_ % kRowsPerBatch == 0) batch_ = hash_text(formatted("{} {}", token_, count_)).substr(0, 32);
    row["batch"] = batch_;
    row["id"] = count_++;
    std::string text = dump_json(row);
    text.back() = ',';
    rows_.append(text).append(common_).append("\n");
    if (count_ % kRowsPerBatch == 0) flush();
  }

  void flush() {
    if (!rows_.empty())
      delivery_.offer(batch_,
                      formatted("{} in {}: {}", delivery_.target.table, delivery_.target.url,
                                count_of((count_ - 1) % kRowsPerBatch + 1, "row")),
                      [&] { ClickHouse(delivery_).insert_once(batch_, rows_); });
    rows_.clear();
  }

 private:
  Delivery& delivery_;
  std::string common_;
  std::string token_;
  std::string batch_;
  std::string rows_;
  std::size_t count_ = 0;
};

Json common_columns(Delivery& delivery, const TaskRow& task) {
  const CiInfo ci = delivery.filing(false);
  const std::string branch = ci.branch.starts_with("refs/heads/")
                                 ? ci.branch.substr(std::string_view("refs/heads/").size())
                                 : ci.branch;
  Json columns{{"timestamp", static_cast<std::int64_t>(delivery.request.stamp)},
               {"repo", ci.repo},
               {"head_branch", branch},
               {"head_sha", ci.commit},
               {"workflow_id", ci.run_id},
               {"run_attempt", ci.attempt},
               {"job_id", ci.job_id},
               {"runner", delivery.spec.spans_hosts() ? task.node
                          : ci.runner.empty()
                              ? value_or(delivery.store.machine.fingerprint(delivery.run.id), "hostname")
                              : ci.runner},
               {"test_name", task.plan.job},
               {"sweep", delivery.run.sweep},
               {"run", delivery.run.id},
               {"label", delivery.run.label},
               {"config", task.plan.config},
               {"matrix", task.cell.matrix},
               {"round", task.plan.round},
               {"partial", delivery.is_partial() ? 1 : 0}};
  // An imported file's title is "ARCHIVE:PATH".
  const std::string origin = delivery.store.steps.list(delivery.run.id, task.attempt, 1).front().title;
  if (const auto report = parse_report_name(
          without_attempt(Path(origin.substr(0, origin.find(".zip:")) + ".zip").filename())))
    columns.update(
        {{"test_name", report->test_name}, {"runner", report->runner}, {"job_id", report->job_id}});
  return columns;
}

void send_dynamo_rows(Batches batches, const std::string& name, const std::string& text) {
  for_each_csv_row(text, kDynamoFormat.recognises, [&](const CsvRow& row) {
    Strings cells = row.cells;
    cells.resize(row.header.size());
    const double speedup = row.number("speedup");
    batches.add({{"kind", "dynamo"},
                 {"filename", Path(name).stem()},
                 {"benchmark", row.text("name")},
                 {"metric", row.has("speedup") ? "speedup" : ""},
                 {"value", speedup > 0 ? Json(speedup) : Json()},
                 {"better", "higher"},
                 {"fields.name", row.header},
                 {"fields.value", cells}});
  });
  batches.flush();
}

}  // namespace

void deliver_clickhouse(Delivery& delivery) {
  for (const TaskRow& task : delivery.measured_tasks()) {
    const Json common = common_columns(delivery, task);
    const std::string token = formatted("{} {}", delivery.token(), task.attempt);
    // Another import of the same CI run gives the same batches.
    const std::string source =
        delivery.spec.origin.has_artifacts
            ? dump_json({common["repo"], common["workflow_id"], common["run_attempt"], common["job_id"]})
            : token;
    SentWhole whole;
    delivery.for_each_result_file(task, ".csv", [&](const std::string& name, const std::string& text) {
      if (whole.add_file(name, text, kDynamoFormat.name))
        send_dynamo_rows(Batches(delivery, common, formatted("{} {} {}", source, name, hash_text(text))),
                         name, text);
    });
    Batches batches(delivery, common, token);
    delivery.for_each_measurement(task, whole, [&](const Measurement& m) {
      batches.add({{"kind", "measurement"},
                   {"benchmark", m.benchmark},
                   {"variant", m.variant},
                   {"metric", m.metric},
                   {"value", m.value},
                   {"unit", m.unit},
                   {"better", m.better == Better::kUnknown ? "" : name_of(m.better)}});
    });
    batches.flush();
  }
}

}  // namespace sweepd
