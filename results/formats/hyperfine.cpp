// The file of hyperfine's `--export-json`.

#include "base/json.hpp"
#include "results/formats/formats.hpp"

namespace sweepd {
namespace {

bool is_hyperfine(const Json& record) {
  const Json& results = member(record, "results");
  return results.is_array() && !results.empty() && results.front().contains("command") &&
         results.front().contains("mean");
}

void read_hyperfine(const Json& record, const ReaderContext& context) {
  std::map<std::string, int> seen;
  for (const Json& result : record.at("results")) {
    const std::string command = text_member(result, "command");
    if (command.empty()) fail(Fault::kInput, R"(an entry of "results" has no "command")");
    // Names need not be unique.
    const std::string variant = ++seen[command] == 1 ? "" : formatted("#{}", seen[command]);
    const Json& codes = member(result, "exit_codes");
    // With --ignore-failure, failed runs are averaged in.
    if (std::any_of(codes.begin(), codes.end(), [](const Json& code) { return code != 0; })) {
      context.readings.flag(command, "the command failed in some of its runs");
      continue;
    }
    for (const char* metric : {"median", "mean", "min", "max", "user", "system"}) {
      const bool is_main = std::string_view(metric) == "median";
      // A short command really does use no countable CPU time.
      const bool is_nothing = (std::string_view(metric) == "user" || std::string_view(metric) == "system") &&
                              member(result, metric) == 0;
      if (is_main || (result.contains(metric) && !is_nothing))
        context.readings.add({.benchmark = command, .metric = metric, .main = is_main, .variant = variant},
                             member(result, metric));
    }
  }
}

}  // namespace

const JsonFormat kHyperfineFormat{"hyperfine", is_hyperfine, read_hyperfine};

}  // namespace sweepd
