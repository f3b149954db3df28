// The summary of MLPerf's LoadGen.

#include "base/json.hpp"
#include "base/text.hpp"
#include "results/formats/figures.hpp"
#include "results/formats/formats.hpp"
#include "results/identity/metric_names.hpp"
#include "results/identity/settings.hpp"
#include "results/identity/variant.hpp"

namespace sweepd {
namespace {

constexpr std::string_view kMlperfHeading = "MLPerf Results Summary";

bool is_mlperf(std::string_view text) {
  return contains(text, kMlperfHeading) && contains_any(text, {"Scenario", "SUT name"});
}

/// The lines `label : value`, by "min_latency_ns" and the like. The first of a label stands.
StringMap labelled_lines(std::string_view summary) {
  StringMap lines;
  std::string section;
  for (const std::string& line : split(summary, '\n')) {
    const std::size_t colon = line.find(':');
    if (colon == std::string::npos) continue;
    const std::string label = lowercase(replace_all(replace_all(line.substr(0, colon), "(", ""), ")", ""));
    const std::string name = join(split_words(label), "_");
    // The MultiStream of 2020 has the same percentiles twice.
    if (name == "per-sample_latency") section = "per_sample_";
    lines.emplace(lines.contains(name) ? section + name : name, trim(line.substr(colon + 1)));
  }
  return lines;
}

std::string headline_of(const StringMap& lines, const std::string& scenario) {
  // Until 2022, MultiStream asked how large a query can be, and not how long one takes.
  if (scenario == "MultiStream" && lines.contains("intervals_between_each_issuequery"))
    return "samples_per_query";
  const Strings labels =
      scenario == "Offline"        ? Strings{"tokens_per_second", "samples_per_second"}
      : scenario == "Server"       ? Strings{"completed_tokens_per_second", "completed_samples_per_second"}
      : scenario == "SingleStream" ? Strings{"90th_percentile_latency_ns", "90.0th_percentile_latency_ns",
                                             "99.9th_percentile_latency_ns", "90.00_percentile_latency_ns"}
                                   : Strings{"99th_percentile_latency_ns", "99.0th_percentile_latency_ns",
                                             "99.00_percentile_latency_ns"};
  const auto found = std::find_if(labels.begin(), labels.end(),
                                  [&](const std::string& label) { return lines.contains(label); });
  return found == labels.end() ? labels.back() : *found;
}

Measurement mlperf_identity(const StringMap& lines, const std::string& scenario,
                            const ReaderContext& context) {
  const Path place = mlperf_place_in(context.folder).parent_path();
  const std::string model = place.filename();
  Measurement common{.benchmark = !model.empty()           ? model
                                  : context.folder.empty() ? "mlperf"
                                                           : context.folder.string(),
                     .variant = scenario};
  if (scenario == "Server") add_to_variant(common.variant, "target_qps", value_or(lines, "target_qps"));
  Settings settings = context.readings.new_settings();
  if (place.has_parent_path()) settings.add("system", place.parent_path().string());
  // The Interactive track is the Server scenario with tighter limits.
  if (scenario == "Server" && lowercase(mlperf_place_in(context.folder).filename().string()) == "interactive")
    add_to_variant(common.variant, "track", "interactive");
  for (const char* limit : {"target_latency_ns", "ttft_latency_ns", "tpot_latency_ns"}) {
    if (lines.contains(limit)) settings.add(limit, lines.at(limit));
  }
  common.settings = settings.text();
  return common;
}

void read_mlperf_summary(std::string_view summary, const ReaderContext& context) {
  StringMap lines = labelled_lines(summary);
  if (!lines.contains("result_is"))
    fail(Fault::kInput, "the MLPerf summary has no line 'Result is', so it was cut short");
  const std::string scenario = replace_all(value_or(lines, "scenario"), " ", "");
  const Measurement common = mlperf_identity(lines, scenario, context);
  const std::string outcome = lines.at("result_is");
  Figures figures(context.readings, common, outcome == "VALID" ? "" : "LoadGen calls the run " + outcome);
  const std::string headline = headline_of(lines, scenario);
  lines.emplace(headline, "");
  for (const auto& [label, value] : lines) {
    if (label.ends_with("_per_second") && !label.starts_with("scheduled"))
      figures.add_gain(label, value, contains(label, "tokens") ? "tokens/s" : "samples/s", label == headline);
    if (label == "samples_per_query" && label == headline) figures.add_gain(label, value, "", true);
    if (label.ends_with("_ns") && !label.starts_with('*') &&
        (contains(label, "percentile") || is_statistic_name(label.substr(0, label.find('_')))))
      figures.add_cost(label.substr(0, label.size() - 3), value, "ns", label == headline);
  }
  if (contains_any(summary, {"ERROR encountered", "ERRORS encountered"}))
    context.readings.doubt("LoadGen counted errors; see mlperf_log_detail.txt");
}

void read_mlperf(std::string_view text, const ReaderContext& context) {
  for (std::size_t start = text.find(kMlperfHeading); start != std::string_view::npos;) {
    const std::size_t end = text.find(kMlperfHeading, start + 1);
    read_mlperf_summary(text.substr(start, end - start), context);
    start = end;
  }
}

}  // namespace

Path mlperf_place_in(const Path& folder) {
  for (Path rest = folder; rest.has_relative_path(); rest = rest.parent_path()) {
    if (is_one_of(lowercase(rest.filename().string()),
                  {"offline", "server", "interactive", "singlestream", "multistream"}))
      return rest.parent_path().parent_path().filename() / rest.parent_path().filename() / rest.filename();
  }
  return {};
}

const TextFormat kMlperfFormat{"mlperf", is_mlperf, read_mlperf};

}  // namespace sweepd
