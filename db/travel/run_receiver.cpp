#include "db/travel/run_receiver.hpp"

#include "base/text.hpp"
#include "db/machine_store.hpp"
#include "db/measurement_store.hpp"
#include "db/settings_store.hpp"
#include "db/summary_store.hpp"
#include "results/identity/settings.hpp"

namespace sweepd {
namespace {

void require_of_part(bool holds, std::string_view what) {
  if (!holds) fail(Fault::kInput, "it has {}", what);
}

Parameter parameter_for(const Json& value) {
  if (value.is_string()) return value.get_ref<const std::string&>();
  if (value.is_number_float()) return value.get<double>();
  return value.is_null() ? std::optional<std::int64_t>() : value.get<std::int64_t>();
}

/// For the columns that the reader writes, in their order.
std::string insertion_into(const CopiedTable& table, const std::vector<const CopiedColumn*>& columns) {
  Strings names;
  bool has_id = false;
  for (const CopiedColumn* column : columns) {
    has_id |= column->holds == CopiedColumn::Holds::kOwnId;
    if (column->holds != CopiedColumn::Holds::kOwnId) names.emplace_back(column->name);
  }
  if (table.step_column.empty()) names.emplace_back("run_id");
  // An outline has its environments already, and its attempts need their ids.
  const bool may_be_there = std::string_view(table.name) == "environments";
  return formatted("INSERT INTO {} ({}) VALUES ({}){}{}", table.name, join(names, ", "),
                   join(Strings(names.size(), "?"), ", "),
                   may_be_there ? " ON CONFLICT DO UPDATE SET key = key" : "", has_id ? " RETURNING id" : "");
}

/// From the start of a row of names, or of a measurement.
Measurement named_in(const Json& row) {
  // All who read the run's figures parse these.
  const StoredSettings checked(row.at(5).get<std::string>());
  return {.benchmark = row.at(0),
          .metric = row.at(1),
          .unit = row.at(2),
          .better = row.at(3).get<Better>(),
          .variant = row.at(4),
          .settings = row.at(5)};
}

bool is_token(const std::string& text) {
  return text.size() == 32 && text.find_first_not_of("0123456789abcdef") == std::string::npos;
}

}  // namespace

void RunReceiver::renumber(Json& value) {
  renumber_runs(value, [&](RunId id) -> std::optional<RunId> {
    return ledger_ == 0 ? std::nullopt
                        : LedgerStore(db_).run_with(value_or(tokens_, std::to_string(id)), ledger_);
  });
}

void RunReceiver::store_head(const RunSpec& spec) {
  RunStore runs(db_);
  const NewRun run{owner_, one_line(head_.at("label").get<std::string>(), 255), std::nullopt, random_token()};
  if (is_new_) {
    run_ = runs.add_hidden(run, spec);
  } else {
    runs.clear(run_);
    runs.replace_spec(run_, spec);
  }
  db_.execute(
      "UPDATE runs SET token = ?, epoch = ?2, judged_epoch = ?2, reason = ?, submitted_at = ?, started_at = "
      "?, "
      "ended_at = ?, folder = ?, files_removed = 1, presence = 'outline' WHERE id = ?",
      {head_.at("token").get<std::string>(), epoch_, head_.at("reason").get<std::string>(),
       head_.at("submitted_at").get<double>(), head_.at("started_at").get<std::optional<double>>(),
       head_.at("ended_at").get<double>(), head_.at("folder").get<std::string>(), run_});
}

void RunReceiver::begin(const Json& head) {
  head_ = head;
  epoch_ = head.at("epoch");
  ids_.clear();
  const auto token = head.at("token").get<std::string>();
  require_of_part(is_token(token) && has_ended(head.at("state").get<RunState>()), "no run that has ended");
  LedgerStore ledgers(db_);
  const std::optional<RunId> known =
      ledger_ == 0 ? ledgers.bundled_run_with(token, owner_.identity.uid) : ledgers.run_with(token, ledger_);
  is_new_ = !known;
  run_ = known.value_or(0);
  lack_ = Lack::kAll;
  if (known) {
    const std::optional<RunRow> run = RunStore(db_).find(*known);
    if (!run) fail(Fault::kFailure, "the same run is being imported already; wait for that");
    const bool is_outdated = run->presence != Presence::kOwn && run->epoch < epoch_;
    const bool is_completed =
        run->presence == Presence::kOutline && head.at("is_whole") == true && run->epoch == epoch_;
    if (!is_outdated) lack_ = is_completed ? Lack::kLaunches : Lack::kNothing;
  }
  if (lack_ == Lack::kLaunches) RunStore(db_).clear_launches(run_);
  if (lack_ != Lack::kAll) return;

  auto spec = head.at("spec").get<RunSpec>();
  const LedgerId own = known ? RunStore(db_).get(*known).ledger : ledger_;
  const LedgerName of_bundles{
      spec.sweep, one_line(head.at("host").get<std::string>() + ":" + head.at("folder").get<std::string>())};
  const Ledger ledger = own != 0 ? ledgers.get(own) : ledgers.open({of_bundles, owner_.identity.uid});
  require_of_part(spec.sweep == ledger.sweep && spec.purpose.explained_run() == 0, "a run of another sweep");
  require_of_part(!spec.sweep.empty() && spec.sweep == one_line(spec.sweep), "a sweep without a name");
  spec.purpose.alert = spec.purpose.alert == 0 ? 0 : -1;
  spec.origin.history = ledger.history();
  store_head(spec);
}

void RunReceiver::translate(const CopiedColumn& column, Json& value) {
  using enum CopiedColumn::Holds;
  if (value.is_null()) return;
  if (column.holds == kNumber || column.holds == kOwnId)
    return require_of_part(value.is_number(), "text for a number");
  if (column.holds == kId) {
    value = ids_[column.of].at(value.get<std::int64_t>());
    return;
  }
  const auto& text = value.get_ref<const std::string&>();
  if (column.holds == kText) return;
  Json content = parse_json(text);
  if (column.holds == kJson) return;
  if (column.holds == kRuns) renumber(content);
  if (column.holds == kProbes && member(content, "search").is_object()) {
    for (Json& probe : content["search"]["probes"])
      probe["attempt"] = ids_["steps"].at(probe.at("attempt").get<StepId>());
  }
  value = dump_json(content);
}

void RunReceiver::take_row(const CopiedTable& table, const std::vector<const CopiedColumn*>& columns,
                           const std::string& sql, Json row) {
  std::vector<Parameter> values;
  std::optional<std::int64_t> senders_id;
  for (std::size_t at = 0; at < columns.size(); ++at) {
    translate(*columns[at], row.at(at));
    require_of_part(columns[at]->name != table.step_column || !row[at].is_null(), "a row of no step");
    if (columns[at]->holds == CopiedColumn::Holds::kOwnId) {
      senders_id = row[at];
    } else {
      values.push_back(parameter_for(row[at]));
    }
  }
  if (table.step_column.empty()) values.emplace_back(run_);
  const std::int64_t id = db_.insert(sql, values);
  if (senders_id) ids_[table.name][*senders_id] = id;
}

void RunReceiver::take_rows(const Json& part) {
  const auto named = [](const auto& list, const Json& name) {
    const auto found = std::ranges::find_if(list, [&](const auto& one) { return name == one.name; });
    require_of_part(found != list.end(), "an unknown table or column");
    return &*found;
  };
  const CopiedTable& table = *named(copied_tables(), part.at("table"));
  if (lack_ == Lack::kLaunches && table.is_in_outline && part.at("table") != "environments") return;
  std::vector<const CopiedColumn*> columns;
  for (const Json& name : part.at("columns")) columns.push_back(named(table.columns, name));
  // The first ties a row to its run, or tells it from the others.
  require_of_part(!columns.empty() && columns.front() == table.columns.data(),
                  "rows without their first column");
  const std::string sql = insertion_into(table, columns);
  for (const Json& row : part.at("rows")) take_row(table, columns, sql, row);
  if (part.at("table") == "steps")
    db_.execute("UPDATE steps SET is_open = 0 WHERE run_id = ? AND is_open", {run_});
}

void RunReceiver::take_names(const Json& names) {
  MeasurementStore measurements(db_);
  names_.clear();
  for (const Json& row : names) names_.push_back(measurements.ids_of_name(named_in(row)));
}

void RunReceiver::take_summary(const Json& cells) {
  if (!unknown_names_.is_null()) take_names(std::exchange(unknown_names_, {}));
  std::vector<CellSummary> summary;
  std::size_t next = 0;
  for (const Json& cell : cells) {
    CellSummary one{
        cell.at("config"),   cell.at("job"),  {cell.at("cell"), cell.at("matrix")}, "", cell.at("gpus"),
        cell.at("launches"), cell.at("given")};
    require_of_part(parse_json(one.cell.matrix).is_object(), "a cell without a matrix");
    const Json& medians = cell.at("medians");
    const Json& errors = cell.at("errors");
    for (std::size_t at = 0; at < medians.size(); ++at) {
      const auto& ids = names_.at(next++);
      const float error = errors.at(at).is_null() ? -1 : errors.at(at).get<float>();
      one.add({medians.at(at).get<double>(), ids[0], ids[1], ids[2], error});
    }
    summary.push_back(std::move(one));
  }
  SummaryStore(db_).replace(run_, summary);
}

void RunReceiver::take_measurements(const Json& part) {
  std::vector<Measurement> measurements;
  for (const Json& row : part.at("rows")) {
    Measurement& one = measurements.emplace_back(named_in(row));
    one.value = row.at(6);
    one.main = row.at(7);
  }
  MeasurementStore(db_).add(ids_["steps"].at(part.at("attempt").get<StepId>()), measurements);
}

void RunReceiver::end() {
  db_.execute("UPDATE runs SET state = ?, tasks_total = ?2, tasks_done = ?2, presence = ? WHERE id = ?",
              {head_.at("state").get<RunState>(), head_.at("tasks").get<std::uint32_t>(),
               head_.at("is_whole") == true ? Presence::kWhole : Presence::kOutline, run_});
  // The pages of all users read these.
  TaskStore(db_).list(run_);
  MachineStore(db_).fingerprint(run_);
  SettingsStore(db_).of_runs({run_}, SettingsStore(db_).rules_of(run_));
}

bool RunReceiver::take(const std::string& kind, const Json& content) {
  if (kind == "tokens") {
    overlay(tokens_, content.get<StringMap>());
  } else if (kind == "names") {
    unknown_names_ = content;
  } else if (kind == "run") {
    require_of_part(is_between_runs(), "a run without an end");
    begin(content);
  } else if (is_one_of(kind, {"rows", "summary", "measurements", "end"})) {
    require_of_part(!is_between_runs(), "parts of no run");
    if (kind == "rows" && lack_ != Lack::kNothing) take_rows(content);
    if (kind == "summary" && lack_ == Lack::kAll) take_summary(content);
    if (kind == "measurements" && lack_ != Lack::kNothing) take_measurements(content);
    if (kind == "end" && lack_ != Lack::kNothing) end();
    if (kind == "end") head_ = nullptr;
  } else {
    return false;
  }
  return true;
}

}  // namespace sweepd
