// The file of hyperfine's `--export-json`.

#include "base/json.hpp"
#include "base/text.hpp"
#include "results/formats/formats.hpp"
#include "results/identity/settings.hpp"

namespace sweepd {
namespace {

bool is_hyperfine(const Json& record) {
  const Json& results = member(record, "results");
  return results.is_array() && !results.empty() && results.front().contains("command") &&
         results.front().contains("mean");
}

bool has_failed_runs(const Json& result) {
  const Json& codes = member(result, "exit_codes");
  // With --ignore-failure, failed runs are averaged in.
  return std::any_of(codes.begin(), codes.end(), [](const Json& code) { return code != 0; });
}

void read_hyperfine_result(const Json& result, Measurement measurement, Readings& readings) {
  measurement.record = ++readings.records;
  for (const char* metric : {"median", "mean", "min", "max", "user", "system"}) {
    measurement.metric = metric;
    measurement.main = measurement.metric == "median";
    if (measurement.main || result.contains(metric)) readings.add(measurement, member(result, metric));
  }
  readings.pass_over(measurement.benchmark, kTimingsOfOneLaunch, member(result, "times").size());
}

void read_hyperfine(const Json& record, const ReaderContext& context) {
  std::vector<std::pair<Measurement, std::vector<const Json*>>> commands;
  std::map<Strings, std::size_t> places;
  for (const Json& result : record.at("results")) {
    Settings settings = context.readings.new_settings();
    settings.add("", member(result, "parameters"));
    const Measurement command{.benchmark = text_member(result, "command"), .settings = settings.text()};
    if (command.benchmark.empty()) fail(Fault::kInput, R"(an entry of "results" has no "command")");
    if (has_failed_runs(result)) {
      context.readings.flag(command.benchmark, "the command failed in some of its runs");
      continue;
    }
    const auto [place, is_new] = places.try_emplace({command.benchmark, command.settings}, commands.size());
    if (is_new) commands.push_back({command, {}});
    commands[place->second].second.push_back(&result);
  }
  for (auto& [command, results] : commands) {
    // By speed, because their order in the file says nothing of which is which.
    std::sort(results.begin(), results.end(),
              [](const Json* a, const Json* b) { return member(*a, "median") < member(*b, "median"); });
    if (results.size() > 1)
      context.readings.doubt(
          formatted("{} commands are named '{}', so they are numbered from the fastest; name "
                    "them apart with --command-name",
                    results.size(), one_line(command.benchmark, 60)));
    for (std::size_t at = 0; at < results.size(); ++at) {
      command.variant = at == 0 ? "" : formatted("#{}", at + 1);
      read_hyperfine_result(*results[at], command, context.readings);
    }
  }
}

}  // namespace

const JsonFormat kHyperfineFormat{"hyperfine", is_hyperfine, read_hyperfine};

}  // namespace sweepd
