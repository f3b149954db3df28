#include "db/travel/run_sender.hpp"

#include "base/clock.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "db/measurement_store.hpp"
#include "db/summary_store.hpp"

namespace sweepd {
namespace {

/// The daemon stores a part at a time, and answers nobody meanwhile.
constexpr std::size_t kRowsInPart = 10'000;
constexpr Bytes kTextInPart = 2 * kMiB;

std::string query_for(const CopiedTable& table) {
  Strings names;
  for (const CopiedColumn& column : table.columns) names.emplace_back(column.name);
  const std::string condition =
      table.step_column.empty()
          ? "run_id = ?"
          : formatted("{} IN (SELECT id FROM steps WHERE run_id = ?)", table.step_column);
  // Of its events, the rest are the progress of a run that is over.
  return formatted("SELECT {} FROM {} WHERE {}{}", join(names, ", "), table.name, condition,
                   std::string_view(table.name) == "events" ? " AND is_warning" : "");
}

}  // namespace

void RunSender::introduce_runs_in(Json value, LedgerId ledger) {
  Json tokens = Json::object();
  renumber_runs(value, [&](RunId id) {
    if (!tokens.contains(std::to_string(id))) {
      const std::optional<RunRow> run = RunStore(db_).find(id);
      if (run && run->ledger == ledger) tokens[std::to_string(id)] = run->token;
    }
    return id;
  });
  if (!tokens.empty()) sink_("tokens", tokens);
}

void RunSender::send_head(const RunRow& run, bool is_whole) {
  Json spec = RunStore(db_).spec(run.id);
  // These name rows of this database.
  spec.erase("explain");
  spec.erase("history");
  spec["alert"] = run.is_follow_up ? -1 : 0;
  if (spec.contains("bisect")) spec["bisect"].erase("builds");
  sink_("run", {{"token", run.token},
                {"epoch", run.epoch},
                {"is_whole", is_whole},
                {"label", run.label},
                {"state", run.state},
                {"reason", run.reason},
                {"submitted_at", run.submitted_at},
                {"started_at", run.started_at},
                {"ended_at", run.ended_at.value_or(unix_time())},
                {"tasks", run.tasks_total},
                {"folder", run.folder},
                {"host", db_.select_one("SELECT host FROM steps WHERE run_id = ?", {run.id},
                                        [](Row& row) { return row.text(); })
                             .value_or("")},
                {"spec", std::move(spec)}});
}

void RunSender::send_table(const CopiedTable& table, const RunRow& run) {
  Json part{{"table", table.name}, {"rows", Json::array()}};
  for (const CopiedColumn& column : table.columns) part["columns"].push_back(column.name);
  Json& rows = part["rows"];
  Bytes size = 0;
  const auto flush = [&] {
    if (!rows.empty()) sink_("rows", part);
    rows.clear();
    size = 0;
  };
  db_.for_each(query_for(table), {run.id}, [&](Row& row) {
    Json values = Json::array();
    for (const CopiedColumn& column : table.columns) {
      const Json& value = values.emplace_back(row.value());
      if (!value.is_string()) continue;
      size += value.get_ref<const std::string&>().size();
      if (column.holds == CopiedColumn::Holds::kRuns)
        introduce_runs_in(parse_json(value.get<std::string>()), run.ledger);
    }
    rows.push_back(std::move(values));
    if (rows.size() >= kRowsInPart || size >= kTextInPart) flush();
  });
  flush();
}

// The names are a part of their own. They are the same from night to night, so a reader can pass them over.
void RunSender::send_summary(RunId run) {
  Json names = Json::array();
  Json cells = Json::array();
  for (const CellSummary& cell : SummaryStore(db_).of_run(run)) {
    std::vector<double> medians;
    std::vector<float> errors;
    for (const StoredFigure& figure : cell.unpacked()) {
      db_.for_each(
          "SELECT benchmark, metric, unit, better, (SELECT name FROM variants WHERE id = ?2), "
          "(SELECT settings FROM harness_settings WHERE id = ?3) FROM series WHERE id = ?1",
          {figure.series, figure.variant, figure.settings}, [&](Row& row) {
            names.push_back(Strings{row.text(), row.text(), row.text(), row.text(), row.text(), row.text()});
          });
      medians.push_back(figure.median);
      errors.push_back(figure.error);
    }
    cells.push_back({{"config", cell.config},
                     {"job", cell.job},
                     {"cell", cell.cell.name},
                     {"matrix", cell.cell.matrix},
                     {"gpus", cell.gpus},
                     {"launches", cell.launches},
                     {"given", cell.given},
                     {"medians", medians},
                     {"errors", errors}});
  }
  sink_("names", names);
  sink_("summary", cells);
}

void RunSender::send_measurements(StepId attempt) {
  Json part{{"attempt", attempt}, {"rows", Json::array()}};
  Json& rows = part["rows"];
  MeasurementStore(db_).for_each(attempt, [&](const Measurement& one) {
    rows.push_back(
        {one.benchmark, one.metric, one.unit, one.better, one.variant, one.settings, one.value, one.main});
    if (rows.size() < kRowsInPart) return;
    sink_("measurements", part);
    rows.clear();
  });
  if (!rows.empty()) sink_("measurements", part);
}

void RunSender::send(const RunRow& run, bool is_whole) {
  send_head(run, is_whole);
  for (const CopiedTable& table : copied_tables()) {
    if (is_whole || table.is_in_outline) send_table(table, run);
  }
  if (!run.is_follow_up) send_summary(run.id);
  if (is_whole) {
    for (const StepId attempt : db_.select("SELECT id FROM steps WHERE run_id = ? ORDER BY id", {run.id},
                                           [](Row& row) { return row.integer(); }))
      send_measurements(attempt);
  }
  sink_("end", Json::object());
}

}  // namespace sweepd
