#include "sweeps/read/goal_sections.hpp"

#include <algorithm>
#include <cmath>

#include "base/shell.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "sweeps/spec/limits.hpp"

namespace sweepd {
namespace {

Target as_target(const std::string& metric, const YamlNode& node) {
  const std::string text = as_text(node);
  // The longest start that is a number. The rest is its unit.
  for (std::size_t length = std::min<std::size_t>(text.size(), 40); length > 0; --length) {
    const std::optional<double> limit = parse_number(text.substr(0, length));
    if (!limit) continue;
    const std::string unit(trim(text.substr(length)));
    if (!std::isfinite(*limit) || (!unit.empty() && contains(",._0123456789", unit.substr(0, 1)))) break;
    // As in a timeout, "m" is minutes.
    return {metric, node.key == "max", *limit, unit == "m" ? "min" : unit};
  }
  reject(node.location, "the '{}' of '{}' must be a number and its unit, such as 500ms or 1%, but is '{}'",
         node.key, one_line(metric, 60), one_line(text, 60));
}

std::vector<Target> parse_targets(const YamlNode& node) {
  if (as_map(node).size() > kMaxPatterns)
    reject(node.location, "'targets' has more than the limit of {} entries; join some with '*'",
           kMaxPatterns);
  std::vector<Target> targets;
  for (const YamlNode& entry : node.children) {
    if (!entry.is_map() || entry.children.empty())
      reject(entry.location, "the target '{0}' needs 'max' or 'min', as in '{0}: {{max: 500ms}}'",
             one_line(entry.key, 60));
    if (entry.key == kCapacityMetric)
      reject(entry.location,
             "'capacity' is made from the targets, so it cannot be one; name what a launch gives");
    const Fields fields(entry, {"max", "min"});
    if (fields.find("min") != nullptr) targets.push_back(as_target(entry.key, *fields.find("min")));
    if (fields.find("max") != nullptr || fields.find("min") == nullptr)
      targets.push_back(as_target(entry.key, fields.require("max", "500ms")));
  }
  return targets;
}

double as_load(const YamlNode& node) {
  constexpr double kLeast = 0.001;
  constexpr double kMost = 1e9;
  const double load = parse_number(as_text(node)).value_or(0);
  if (std::isnan(load) || load < kLeast || load > kMost)
    reject(node.location, "'{}' must be a number from {} to {}, but is '{}'", node.key, load_text(kLeast),
           load_text(kMost), one_line(node.text, 60));
  return load;
}

CapacitySpec parse_capacity(const YamlNode& node) {
  const Fields fields(node, {"key", "from", "to", "whole"});
  CapacitySpec capacity{as_name(fields.require("key", "rate")), as_load(fields.require("from", "1")),
                        as_load(fields.require("to", "256"))};
  fields.read("whole", capacity.whole, as_bool);
  if (capacity.to <= capacity.from) reject(node.location, "'to' must be above 'from' under 'capacity'");
  if (capacity.whole &&
      (std::floor(capacity.from) != capacity.from || std::floor(capacity.to) != capacity.to))
    reject(node.location, "with 'whole: true', 'from' and 'to' must be whole numbers");
  return capacity;
}

double as_within(const YamlNode& node) {
  const double fraction = parse_percentage(as_text(node)).value_or(0);
  if (fraction <= 0 || fraction >= 1)
    reject(node.location, "'within' must be a percentage between 0% and 100% with its sign, such as 2%");
  return fraction;
}

RaceSpec parse_race(const YamlNode& node, const JobSpec& job) {
  const Fields fields(node, {"metric", "within", "per"});
  RaceSpec race{.metric = kCapacityMetric};
  if (!job.capacity || fields.find("metric") != nullptr)
    race.metric = as_text(fields.require("metric", "throughput"));
  fields.read("within", race.within, as_within);
  fields.read("per", race.per, as_text);
  if (job.capacity && race.metric != kCapacityMetric)
    reject(node.location,
           "with 'capacity', each cell runs at loads of its own, so '{}' cannot rank them; write 'metric: "
           "capacity', or put one load into the matrix",
           one_line(race.metric, 60));
  if (job.cells.size() < 2)
    reject(node.location, "'best' races the cells of a matrix; give the job a 'matrix' with two or more");
  return race;
}

void require_fit_for_race(const RaceSpec& race, const Cell& cell, const Location& where) {
  if (cell.shards > 1) reject(where, "shards do different work, so 'best' cannot race them; remove 'shards'");
  if (race.per.empty()) return;
  const MatrixValue* divisor = cell.find(race.per);
  const double number = divisor == nullptr ? 0 : parse_number(divisor->text).value_or(0);
  if (!std::isfinite(number) || number <= 0)
    reject(where, "'per' divides by the matrix key '{}', for which the cell '{}' has no number above zero",
           one_line(race.per, 60), one_line(cell_name(cell)));
}

}  // namespace

void read_goals(const Fields& fields, JobSpec& job) {
  fields.read("targets", job.targets, parse_targets);
  fields.read("capacity", job.capacity, parse_capacity);
  if (const YamlNode* capacity = fields.find("capacity")) {
    if (job.targets.empty())
      reject(capacity->location,
             "'capacity' is the highest load that meets the job's 'targets'; add some, as in 'targets: "
             "{{p99_ttft_ms: {{max: 500ms}}}}'");
    if (!job.answers.empty())
      reject(capacity->location,
             "with 'capacity', each side runs at loads of its own, so their answers cannot be compared; move "
             "'answers' to a job of its own");
    require_goals_fit_cells(job, capacity->location);
  }
  if (const YamlNode* best = fields.find("best")) {
    job.best = parse_race(*best, job);
    require_goals_fit_cells(job, best->location);
    // First, so that the job's own rules can overrule it.
    if (!job.capacity)
      job.rules.metrics.insert(job.rules.metrics.begin(), {.pattern = job.best->metric, .main = true});
  }
}

void require_goals_fit_cells(const JobSpec& job, const Location& where) {
  for (const Cell& cell : job.cells) {
    if (job.best) require_fit_for_race(*job.best, cell, where);
    for (const MatrixValue& value : cell.values) {
      if (job.capacity && variable_suffix(value.key) == variable_suffix(job.capacity->key))
        reject(where,
               "'{}' is both a key of 'matrix' and the key of 'capacity', which chooses its values itself; "
               "remove it from the matrix",
               value.key);
    }
  }
}

}  // namespace sweepd
