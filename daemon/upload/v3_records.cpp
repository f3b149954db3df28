#include "daemon/upload/v3_records.hpp"

#include "base/cpu_list.hpp"
#include "base/json.hpp"
#include "base/text.hpp"

namespace sweepd {
namespace {

/// There is no field for the unit: by custom it ends the name.
std::string v3_metric_name(const Measurement& measurement) {
  const std::string& metric = measurement.metric;
  if (measurement.unit.empty()) return metric;
  return formatted("{}({})", metric.ends_with(')') ? metric.substr(0, metric.rfind('(')) : metric,
                   measurement.unit);
}

}  // namespace

Json v3_runner(const StringMap& fingerprint) {
  const auto leading_number = [](const std::string& text) { return std::strtoll(text.c_str(), nullptr, 10); };
  const std::string arch = value_or(fingerprint, "arch");
  Json runner{{"cpu_info", arch},
              {"cpu_count", parse_cpu_list(value_or(fingerprint, "cpu.online")).value_or(CpuList()).size()},
              {"avail_mem_in_gb", leading_number(value_or(fingerprint, "memory"))},
              {"extra_info", {{"hostname", value_or(fingerprint, "hostname")}}},
              {"name", arch == "aarch64" ? "arm64-cpu" : "cpu"}};
  std::int64_t cards = 0;
  std::int64_t mebibytes = 0;
  for (const auto& [key, value] : fingerprint) {
    if (key.starts_with("gpu.") && key.ends_with(".name") && cards++ == 0)
      runner.update({{"name", "cuda"}, {"type", value}});
    if (key.starts_with("gpu.") && key.ends_with(".memory_mib")) mebibytes += leading_number(value);
  }
  if (cards > 0) runner.update({{"gpu_count", cards}, {"avail_gpu_mem_in_gb", mebibytes / 1024}});
  return runner;
}

Json complete_v3_record(Json record, const CiInfo& ci, std::int64_t timestamp, const Json& runners) {
  record.emplace("timestamp", timestamp);
  record.emplace("schema_version", "v3");
  record.emplace("name", ci.job);
  record.emplace("repo", ci.repo);
  record.emplace("head_branch", ci.branch);
  record.emplace("head_sha", ci.commit);
  record.emplace("workflow_id", ci.run_id);
  record.emplace("run_attempt", ci.attempt);
  record.emplace("job_id", ci.job_id);
  record.emplace("runners", runners);
  record.emplace("dependencies", Json::object());
  return record;
}

Json v3_record(const Measurement& measurement, const StringMap& names, const StringMap& extra_info) {
  Json record;
  Json& benchmark = record["benchmark"];
  Json& model = record["model"];
  Json& metric = record["metric"];
  benchmark["name"] = value_or(names, "benchmark");
  benchmark["extra_info"] = extra_info;
  model["name"] = value_or(names, "model", measurement.benchmark);
  for (const auto& [key, value] : names) {
    if (is_one_of(key, {"mode", "dtype"})) benchmark[key] = value;
    if (is_one_of(key, {"type", "backend"})) model[key] = value;
    if (key == "runner") record["runners"] = Json::array({{{"name", value}, {"type", "linux"}}});
  }
  metric["name"] = v3_metric_name(measurement);
  metric["benchmark_values"] = Json::array({measurement.value});
  metric["target_value"] = 0;
  metric["extra_info"] = Json::object();
  if (!measurement.variant.empty()) metric["extra_info"]["variant"] = measurement.variant;
  if (names.contains("model") && !is_pass_rate_metric(measurement.metric))
    metric["extra_info"]["benchmark"] = measurement.benchmark;
  return record;
}

std::string fill_in_variables(std::string_view text, const Variables& variables) {
  std::string filled;
  for (std::size_t dollar = 0; (dollar = text.find('$')) != std::string_view::npos;) {
    const bool has_braces = text.substr(dollar).starts_with("${");
    const std::size_t start = dollar + (has_braces ? 2 : 1);
    std::size_t end = start;
    while (end < text.size() && (is_alphanumeric(text[end]) || text[end] == '_')) ++end;
    const std::string name(text.substr(start, end - start));
    if (has_braces && text.substr(end).starts_with('}')) ++end;
    filled.append(text.substr(0, dollar))
        .append(value_or(variables, name, std::string(text.substr(dollar, end - dollar))));
    text.remove_prefix(end);
  }
  return filled.append(text);
}

}  // namespace sweepd
