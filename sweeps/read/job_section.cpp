#include "sweeps/read/job_section.hpp"

#include <algorithm>
#include <set>

#include "base/pattern.hpp"
#include "base/shell.hpp"
#include "base/text.hpp"
#include "sweeps/read/analysis_sections.hpp"
#include "sweeps/read/config_entries.hpp"
#include "sweeps/read/fields.hpp"
#include "sweeps/read/goal_sections.hpp"
#include "sweeps/read/machine_section.hpp"
#include "sweeps/read/matrix.hpp"
#include "sweeps/read/upload_sections.hpp"
#include "sweeps/spec/lasting_files.hpp"
#include "sweeps/spec/limits.hpp"

namespace sweepd {
namespace {

std::string as_output_pattern(const YamlNode& node) {
  std::string pattern = as_text(node);
  if (pattern.empty() || pattern.starts_with('/') || pattern.starts_with('$') ||
      is_listed(split(pattern, '/'), "..")) {
    reject(node.location, "'{}' is not a pattern inside SWEEP_OUTPUT; write one like \"*.json\"", pattern);
  }
  return pattern;
}

Strings parse_result_patterns(const YamlNode& node) {
  Strings patterns = as_text_list(node);
  for (const YamlNode& entry : node.children) as_output_pattern(entry);
  return patterns;
}

std::set<std::string> matrix_keys(const std::vector<Cell>& cells) {
  std::set<std::string> keys;
  for (const Cell& cell : cells) {
    for (const MatrixValue& value : cell.values) keys.insert(value.key);
  }
  return keys;
}

ServiceSpec parse_service(const YamlNode& node, const std::vector<Cell>& cells) {
  const Fields fields(node, {"run", "ready", "timeout", "reset", "restart_on"});
  ServiceSpec service{as_text(fields.require("run", "python -m http.server $SWEEP_PORT"))};
  fields.read("ready", service.ready, as_text);
  fields.read("reset", service.reset, as_text);
  fields.read("timeout", service.timeout, as_positive_duration);
  fields.read("restart_on", service.restart_on, as_one_or_list);
  const std::set<std::string> keys = matrix_keys(cells);
  for (const std::string& key : service.restart_on) {
    if (!keys.contains(key))
      reject(fields.find("restart_on")->location,
             "'restart_on' names '{}', which is no key of the job's matrix; {}", one_line(key, 60),
             keys.empty() ? "it has none" : suggest(key, {keys.begin(), keys.end()}));
  }
  return service;
}

/// The names of its groups.
Strings groups_of_pattern(const YamlNode& node) {
  // A block scalar ends in one.
  const std::string text = as_text(node);
  if (contains(text, "\n") || contains(replace_all(replace_all(text, "\\\\", ""), "[^\\n", ""), "\\n"))
    reject(node.location,
           "a pattern matches within one line, so it cannot hold a line end; write it on one line, between "
           "single quotes");
  if (contains(text, "\b"))
    reject(node.location, "between double quotes \\b is a backspace; use single quotes");
  std::optional<Pattern> pattern;
  try {
    pattern.emplace(text);
  } catch (const Error& error) {
    reject(node.location, "{}", error.what());
  }
  if (pattern->is_in(""))
    reject(node.location, "the pattern also matches an empty line, and so every line; narrow it");
  return pattern->groups();
}

std::string as_value_pattern(const YamlNode& node) {
  const Strings groups = groups_of_pattern(node);
  if (!is_listed(groups, "value") && std::count(groups.begin(), groups.end(), "") != 1)
    reject(node.location, R"(the pattern must mark its figure, as in 'took (?P<value>[\d.]+) ms')");
  return node.text;
}

ExtractRule parse_extract_rule(const YamlNode& node) {
  const Fields fields(node, {"regex", "path", "file", "benchmark", "metric", "unit", "better", "skip"});
  ExtractRule rule;
  fields.read("regex", rule.regex, as_value_pattern);
  fields.read("path", rule.path, as_text);
  fields.read("file", rule.file, as_output_pattern);
  fields.read("benchmark", rule.benchmark, as_text);
  fields.read("metric", rule.metric, as_text);
  fields.read("unit", rule.unit, as_text);
  fields.read("better", rule.better, as_enum<Better>);
  fields.read("skip", rule.skip, [](const YamlNode& value) { return as_integer(value, 0, 1'000'000); });
  if (rule.better == Better::kUnknown) reject(node.location, "'better' must be lower or higher");
  if (rule.regex.empty() == rule.path.empty())
    reject(node.location, "a rule of 'extract' needs either 'regex' or 'path'");
  if (rule.path.empty()) return rule;
  if (!rule.path.starts_with('/'))
    reject(fields.find("path")->location,
           "'path' is a JSON Pointer, such as /summary/tokens_per_s, but is '{}'", one_line(rule.path, 60));
  if (rule.file.empty()) reject(node.location, "'path' needs the 'file' in SWEEP_OUTPUT to look in");
  return rule;
}

std::vector<YamlNode> one_or_several(const YamlNode& node) {
  if (!node.is_list()) return {node};
  if (node.children.size() > kMaxPatterns)
    reject(node.location, "'{}' has more than the limit of {} entries; join some", node.key, kMaxPatterns);
  return as_list(node, "");
}

std::vector<ExtractRule> parse_extract_rules(const YamlNode& node) {
  std::vector<ExtractRule> rules;
  std::set<Strings> names;
  for (const YamlNode& entry : one_or_several(node)) {
    const ExtractRule& rule = rules.emplace_back(parse_extract_rule(entry));
    const bool is_named_by_match = rule.regex.empty()
                                       ? contains(rule.path, "*")
                                       : contains(replace_all(rule.regex, "(?P<value>", ""), "(?P<");
    if (!is_named_by_match && !names.insert({rule.benchmark, rule.metric}).second)
      reject(entry.location,
             "two rules of 'extract' would give one series; give each its own 'metric' or 'benchmark'");
  }
  return rules;
}

Strings parse_reject(const YamlNode& node) {
  Strings patterns;
  for (const YamlNode& entry : one_or_several(node)) {
    groups_of_pattern(entry);
    patterns.push_back(entry.text);
  }
  return patterns;
}

std::string as_kept_path(const YamlNode& node) {
  std::string path = as_text(node);
  for (const char* spelling :
       {"$XDG_CACHE_HOME/", "${XDG_CACHE_HOME}/", "$HOME/.cache/", "${HOME}/.cache/"}) {
    if (path.starts_with(spelling)) path.replace(0, std::string_view(spelling).size(), kUsersCachePrefix);
  }
  path = Path(path).lexically_normal();
  if (path.ends_with('/')) path.pop_back();
  const bool is_in_cache = path.starts_with(kUsersCachePrefix);
  if (is_in_cache && contains(path, "*"))
    reject(node.location, "'keep' takes no '*' under ~/.cache; name the folder");
  if (!is_in_cache &&
      (path.empty() || contains("/~$", path.substr(0, 1)) || is_listed(split(node.text, '/'), "..")))
    reject(node.location,
           "'keep' takes paths in the checkout or under ~/.cache, which '{}' is not; sweepd removes nothing "
           "elsewhere, and 'caches: run' keeps the compile caches",
           one_line(node.text, 60));
  return path == "." ? "*" : path;
}

Strings parse_keep(const YamlNode& node) {
  Strings paths;
  for (const YamlNode& entry : one_or_several(node)) paths.push_back(as_kept_path(entry));
  return paths;
}

JobSpec parse_job(const YamlNode& node) {
  const Fields fields(
      node,
      {"name", "run",    "timeout",   "grace",   "retries", "matrix",        "shards",  "results",  "metrics",
       "v3",   "warmup", "service",   "extract", "reject",  "gpus_per_task", "profile", "settings", "rename",
       "vars", "keep",   "harnesses", "answers", "targets", "capacity",      "best"});
  JobSpec job{.name = as_name(fields.require("name", "bench")),
              .run = as_text(fields.require("run", "python bench.py"))};
  int shards = 1;
  fields.read("timeout", job.timeout, as_positive_duration);
  fields.read("grace", job.grace, as_duration);
  fields.read("warmup", job.warmup, [](const YamlNode& value) { return as_integer(value, 0, 100); });
  fields.read("retries", job.retries, [](const YamlNode& value) { return as_integer(value, 0, 100); });
  fields.read("shards", shards, [](const YamlNode& value) { return as_integer(value, 1, kMaxTasks); });
  fields.read("results", job.results, parse_result_patterns);
  fields.read("metrics", job.rules.metrics, parse_metric_rules);
  fields.read("settings", job.rules.settings, parse_setting_choices);
  fields.read("rename", job.rules.rename, parse_renames);
  fields.read("vars", job.vars, parse_vars);
  fields.read("profile", job.profile, as_enum<Profiler>);
  fields.read("harnesses", job.harnesses, as_bool);
  fields.read("keep", job.keep, parse_keep);
  fields.read("answers", job.answers, parse_answer_rules);
  fields.read("v3", job.v3, parse_v3_naming);
  job.cells = expand_matrix(fields.find("matrix"), shards);
  fields.read("service", job.service, [&](const YamlNode& value) { return parse_service(value, job.cells); });
  fields.read("extract", job.extract, parse_extract_rules);
  fields.read("reject", job.reject, parse_reject);
  read_goals(fields, job);
  if (const YamlNode* cards = fields.find("gpus_per_task")) {
    if (matrix_keys(job.cells).contains(cards->text)) {
      job.gpus_key = cards->text;
      require_cards_in_cells(job, cards->location);
    } else {
      job.gpus_per_task = as_gpus_per_task(*cards);
    }
  }
  return job;
}

bool names_variable(const std::string& script, const std::string& name) {
  return Pattern(formatted(R"(\b{}\b)", name)).is_in(script);
}

}  // namespace

std::vector<JobSpec> parse_jobs(const YamlNode& node) {
  std::vector<JobSpec> jobs;
  std::set<std::string> names;
  std::size_t cells = 0;
  for (const YamlNode& entry : as_list(node, "[{name: bench, run: python bench.py}]")) {
    const JobSpec& job = jobs.emplace_back(parse_job(entry));
    if (!names.insert(job.name).second)
      reject(entry.location, "duplicate job name '{}'; rename one", job.name);
    cells += job.cells.size();
    if (cells > kMaxTasks) {
      reject(entry.location, "the jobs make more tasks than the limit of {} for one run; split the sweep",
             kMaxTasks);
    }
  }
  return jobs;
}

void require_cards_in_cells(const JobSpec& job, const Location& where) {
  std::map<std::string, std::optional<int>> by_service;
  for (std::size_t at = 0; at < job.cells.size() && !job.gpus_key.empty(); ++at) {
    const MatrixValue* value = job.cells[at].find(job.gpus_key);
    if (value == nullptr)
      reject(where, "the cell '{}' has no '{}', which 'gpus_per_task' names; give it one",
             one_line(cell_name(job.cells[at])), job.gpus_key);
    as_gpus_per_task(
        {.kind = YamlNode::Kind::kScalar, .location = where, .text = value->text, .key = job.gpus_key});
    if (job.service &&
        by_service.emplace(cell_name(job.served_part(at)), job.gpus_in(at)).first->second != job.gpus_in(at))
      reject(where, "cells that share a service need the same cards; add '{}' to its 'restart_on'",
             job.gpus_key);
  }
}

Strings warnings_about(const JobSpec& job) {
  Strings warnings;
  if (contains(job.run, "${{"))
    warnings.push_back(
        formatted("job '{}' holds '${{{{', which sweepd does not expand; use $SWEEP_MATRIX_<KEY>", job.name));
  if (!job.service) return warnings;
  const std::string scripts = job.service->run + "\n" + job.service->ready;
  for (const std::string& key : job.keys_sharing_service()) {
    const std::string name = "SWEEP_MATRIX_" + variable_suffix(key);
    if (names_variable(scripts, name))
      warnings.push_back(formatted("the service of job '{}' does not get {}; add '{}' to its 'restart_on'",
                                   job.name, name, key));
  }
  if (job.capacity && names_variable(scripts, job.capacity->variable()))
    warnings.push_back(formatted("the service of job '{}' does not get {}, as it serves all loads of a round",
                                 job.name, job.capacity->variable()));
  for (const char* folder : {"SWEEP_OUTPUT", "SWEEP_ANSWERS"}) {
    if (names_variable(scripts, folder))
      warnings.push_back(
          formatted("the service of job '{}' gets no {}, as it outlives a task; what it prints is in its log",
                    job.name, folder));
  }
  return warnings;
}

}  // namespace sweepd
