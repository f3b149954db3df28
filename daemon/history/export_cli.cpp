#include <ctime>

#include "base/clock.hpp"
#include "base/text.hpp"
#include "daemon/bundle/messages.hpp"
#include "daemon/cli/command_line.hpp"
#include "daemon/history/feature.hpp"
#include "daemon/history/messages.hpp"
#include "daemon/place/cli.hpp"
#include "daemon/run_cli/results_csv.hpp"
#include "daemon/run_cli/run_table.hpp"
#include "daemon/run_cli/submitting.hpp"

namespace sweepd {
namespace {

struct ExportedRow : MeasurementView {
  std::int64_t run = 0;
  std::string date;
  Text commit;
  SWEEPD_FIELDS_AFTER(MeasurementView, run, date, commit);
};

struct ExportOptions {
  std::string sweep;
  Text user;
  Text since;
  Text history;
  Text bundle;
  bool csv = false;
};

/// As runs' dates are written, so that the two compare as text.
std::string earliest_date(const Text& given) {
  if (!given) return "";
  for (const char* form : {"%Y-%m-%d", "%Y-%m-%dT%H:%M:%SZ", "%Y-%m-%dT%H:%M:%S"}) {
    std::tm parts{};
    const char* end = strptime(given->c_str(), form, &parts);
    const int day = parts.tm_mday;
    const auto time = static_cast<double>(timegm(&parts));  // It moves a day that the month lacks.
    if (end != nullptr && *end == '\0' && time >= 0 && parts.tm_mday == day) return iso_time(time);
  }
  fail(Fault::kInput,
       "--since must be a date in UTC, such as 2026-01-31 or 2026-01-31T12:00:00Z, but is '{}'",
       one_line(*given, 40));
}

int export_bundle(const ExportOptions& given, Session& session) {
  if (given.csv || given.since || given.user || given.history)
    fail(Fault::kInput, "--bundle writes one whole run; leave out --csv, --since, --user and --history");
  const BundleView written =
      session.client().call(ExportBundle{.run = {given.sweep}, .file = given.bundle.value_or("")});
  session.show(written, one_line(formatted("Wrote run {} to {}.", written.run, written.file), 4000) + "\n");
  return 0;
}

struct RunToExport : ExportedRun {
  Text kind;  ///< Of its host, in a history place.
};

std::vector<RunToExport> runs_to_export(const ExportOptions& given, Client& client) {
  const std::string since = earliest_date(given.since);
  std::vector<RunToExport> runs;
  const auto add = [&](const AskSweepRuns& asked, const Text& kind) {
    for (const ExportedRun& run : client.call(asked)) {
      if (run.submitted_at >= since) runs.push_back({run, kind});
    }
  };
  if (given.history) {
    for (const auto& [sweep, ledger] : open_history(client, *given.history, given.sweep, true))
      add({sweep}, ledger.kind);
  } else {
    add({sweep_named(given.sweep), given.user}, std::nullopt);
  }
  return runs;
}

/// What a row has beyond an ExportedRow, by column.
Json flat_columns(const RunToExport& run, const MeasurementView& row) {
  Json columns = flat_matrix(row.matrix);
  if (run.kind) columns["kind"] = *run.kind;
  if (const auto own = run.variables.find(row.config); own != run.variables.end()) {
    for (const auto& [name, value] : own->second) columns["vars." + name] = value;
  }
  return columns;
}

/// Every column that flat_columns() gives any of their rows.
std::set<std::string> names_of_flat_columns(const std::vector<RunToExport>& runs) {
  std::set<std::string> names;
  for (const RunToExport& run : runs) {
    if (run.kind) names.insert("kind");
    names.insert(run.matrix_keys.begin(), run.matrix_keys.end());
    for (const auto& [config, variables] : run.variables) {
      for (const auto& [name, value] : variables) names.insert("vars." + name);
    }
  }
  return names;
}

std::string exported_csv(const ExportedRow& row, const Json& columns, const std::set<std::string>& names) {
  std::string line = formatted("{},{},{},{},{},{}", row.run, row.date, csv_text(row.commit.value_or("")),
                               csv_row(row), row.main, row.disturbed);
  for (const std::string& name : names) {
    const Json& value = member(columns, name.c_str());
    line += ",";
    if (value.is_number() || value.is_boolean()) line += dump_json(value);
    if (value.is_string() || value.is_array())
      line += csv_text(value.is_string() ? value.get<std::string>() : dump_json(value));
  }
  return line;
}

int command_export(ExportOptions& given, Session& session) {
  if (given.bundle) return export_bundle(given, session);
  if (session.json && given.csv) fail(Fault::kInput, "choose one of --json and --csv");
  const std::vector<RunToExport> runs = runs_to_export(given, session.client());
  const std::set<std::string> names = names_of_flat_columns(runs);
  JsonArrayPrinter array;
  std::string text;
  if (given.csv) {
    text = formatted("run,date,commit,{},main,disturbed", kResultColumns);
    for (const std::string& name : names) text += "," + csv_text(name);
    text += "\n";
  }
  for (const RunToExport& run : runs) {
    ReadResults request;
    request.run = run_name(run.id);
    for_each_measurement(session.client(), request, [&](const MeasurementView& measured) {
      const ExportedRow row{measured, run.id, run.submitted_at,
                            unless_empty(value_or(run.commits, measured.config, run.commit.value_or("")))};
      Json columns = flat_columns(run, measured);
      if (!given.csv) columns.update(Json(row));
      if (session.json) return array.add(columns);
      text += (given.csv ? exported_csv(row, columns, names) : json_line(columns)) + "\n";
      if (text.size() > 64 * kKiB) print(std::exchange(text, {}));
    });
  }
  if (session.json) {
    array.finish();
  } else {
    print(text);
  }
  return 0;
}

}  // namespace

void add_export_command(CommandLine& line) {
  auto [options, given] = line.add(
      {"export", "Print the measurements of all of a sweep's runs, as JSON lines; or write one run to a file",
       "export nightly --csv --since 2026-01-31 > nightly.csv\n  sweepctl export last --bundle run.bundle"},
      command_export);
  options.required("SWEEP", "", given.sweep, "Its folder, or its name; with --bundle, a run")
      .value("--bundle", "FILE", given.bundle, "Write that run whole, for 'sweepctl import' on another host")
      .flag("--csv", given.csv, "As CSV")
      .value("--since", "DATE", given.since, "Only runs submitted from then on, in UTC")
      .value("--user", "NAME", given.user, "Whose sweep, where several people have one of that name");
  add_history_option(options, given.history);
}

}  // namespace sweepd
