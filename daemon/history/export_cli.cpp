#include <ctime>

#include "base/clock.hpp"
#include "base/text.hpp"
#include "daemon/cli/command_line.hpp"
#include "daemon/history/feature.hpp"
#include "daemon/history/messages.hpp"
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

int command_export(ExportOptions& given, Session& session) {
  if (session.json && given.csv) fail(Fault::kInput, "choose one of --json and --csv");
  const std::string since = earliest_date(given.since);
  const AskSweepRuns asked{sweep_named(given.sweep), given.user};
  const std::vector<PastRun> runs = session.client().call(asked);
  JsonArrayPrinter array;
  std::string text = given.csv ? formatted("run,date,commit,{}\n", kResultColumns) : "";
  for (const PastRun& run : runs) {
    if (run.submitted_at < since) continue;
    ReadResults request;
    request.run = run_name(run.id);
    for_each_measurement(session.client(), request, [&](const MeasurementView& measured) {
      const ExportedRow row{measured, run.id, run.submitted_at,
                            unless_empty(value_or(run.commits, measured.config, run.commit.value_or("")))};
      if (session.json) return array.add(row);
      text += (given.csv ? formatted("{},{},{},{}", row.run, row.date, csv_text(row.commit.value_or("")),
                                     csv_row(row))
                         : json_line(row)) +
              "\n";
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
  auto [options, given] =
      line.add({"export", "Print the measurements of all of a sweep's runs, as JSON lines",
                "export nightly --csv --since 2026-01-31 > nightly.csv"},
               command_export);
  options.required("SWEEP", "", given.sweep, "Its folder, or its name")
      .flag("--csv", given.csv, "As CSV")
      .value("--since", "DATE", given.since, "Only runs submitted from then on, in UTC")
      .value("--user", "NAME", given.user, "Whose sweep, where several people have one of that name");
}

}  // namespace sweepd
