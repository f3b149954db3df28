#include "sweeps/read/selection.hpp"

#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "sweeps/read/fields.hpp"

namespace sweepd {
namespace {

/// By key.
using WantedValues = std::map<std::string, std::set<std::string>>;

std::optional<std::string> text_in(const Cell& cell, const std::string& key) {
  if (const MatrixValue* value = cell.find(key)) return value->text;
  if (key == "shard" && cell.shards > 1) return std::to_string(cell.shard);
  return std::nullopt;
}

void select_jobs(std::vector<JobSpec>& jobs, const Strings& wanted) {
  Strings names;
  for (const JobSpec& job : jobs) names.push_back(job.name);
  for (const std::string& name : wanted) {
    if (!is_listed(names, name))
      reject({"--job"}, "there is no job '{}'; {}", one_line(name), suggest(name, names));
  }
  std::erase_if(jobs, [&](const JobSpec& job) { return !is_listed(wanted, job.name); });
}

void require_in_some_cell(const std::vector<JobSpec>& jobs, const std::string& key,
                          const std::string& value) {
  std::set<std::string> keys;
  std::set<std::string> values;
  for (const JobSpec& job : jobs) {
    for (const Cell& cell : job.cells) {
      for (const MatrixValue& one : cell.values) keys.insert(one.key);
      if (const auto text = text_in(cell, key)) values.insert(*text);
    }
  }
  if (values.empty())
    reject({"--cell"}, "no matrix has the key '{}'{}", one_line(key, 60),
           keys.empty() ? "" : "; " + suggest(key, {keys.begin(), keys.end()}));
  if (!values.contains(value))
    reject({"--cell"}, "'{}' is never '{}'; {}", key, one_line(value, 60),
           suggest(value, {values.begin(), values.end()}));
}

/// Those whose keys the job has.
WantedValues wanted_of(const JobSpec& job, WantedValues wanted) {
  std::erase_if(wanted, [&](const auto& entry) {
    return std::ranges::none_of(job.cells,
                                [&](const Cell& cell) { return text_in(cell, entry.first).has_value(); });
  });
  return wanted;
}

/// A cell's name, such as "test=a,rate=1", stands for its parts.
Strings single_assignments(const std::vector<JobSpec>& jobs, const Strings& given) {
  Strings assignments;
  for (const std::string& text : given) {
    const std::size_t before = assignments.size();
    for (const JobSpec& job : jobs) {
      const auto cell = std::ranges::find(job.cells, text, cell_name);
      if (cell == job.cells.end() || assignments.size() > before) continue;
      for (const MatrixValue& value : cell->values) {
        if (value.member_of.empty()) assignments.push_back(value.key + "=" + value.text);
      }
      if (cell->shards > 1) assignments.push_back(formatted("shard={}", cell->shard));
    }
    if (assignments.size() == before) assignments.push_back(text);
  }
  return assignments;
}

bool is_wanted_cell(const Cell& cell, const WantedValues& wanted) {
  return std::ranges::all_of(wanted, [&](const auto& entry) {
    const auto text = text_in(cell, entry.first);
    return text && entry.second.contains(*text);
  });
}

void select_cells(std::vector<JobSpec>& jobs, const Strings& assignments) {
  WantedValues wanted;
  for (const std::string& text : assignments) {
    const std::size_t equals = text.find('=');
    if (equals == 0 || equals == std::string::npos)
      reject({"--cell " + one_line(text, 60)}, "needs a key and a value, as in '--cell rate=4'");
    require_in_some_cell(jobs, text.substr(0, equals), text.substr(equals + 1));
    wanted[text.substr(0, equals)].insert(text.substr(equals + 1));
  }
  bool is_any_left = false;
  for (JobSpec& job : jobs) {
    const WantedValues own = wanted_of(job, wanted);
    if (own.empty()) continue;
    job.is_partial =
        std::erase_if(job.cells, [&](const Cell& cell) { return !is_wanted_cell(cell, own); }) > 0;
    is_any_left |= !job.cells.empty();
  }
  if (!is_any_left)
    reject({"--cell"}, "no cell has all of {}; 'sweepctl check' lists the cells",
           one_line(join(assignments, ", ")));
  std::erase_if(jobs, [](const JobSpec& job) { return job.cells.empty(); });
}

}  // namespace

void select_part(std::vector<JobSpec>& jobs, const Strings& names, const Strings& cells) {
  if (!names.empty()) select_jobs(jobs, names);
  if (!cells.empty()) select_cells(jobs, single_assignments(jobs, cells));
}

}  // namespace sweepd
