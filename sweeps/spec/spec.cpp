#include "sweeps/spec/spec.hpp"

#include "base/json.hpp"
#include "base/text.hpp"
#include "base/units.hpp"

namespace sweepd {
namespace {

template <typename Named>
const Named& find_named(const std::vector<Named>& list, const std::string& name, std::string_view kind) {
  Strings names;
  for (const Named& item : list) {
    if (item.name == name) return item;
  }
  for (const Named& item : list) names.push_back(item.name);
  fail(Fault::kInput, "the run has no {} '{}'; {}", kind, name, suggest(name, names));
}

}  // namespace

SWEEPD_DEFINE_JSON(Hooks, setup, before_job, after_job, teardown);
SWEEPD_DEFINE_JSON(MatrixValue, key, text, json);
SWEEPD_DEFINE_JSON(Cell, values, shard, shards);
SWEEPD_DEFINE_JSON(V3Naming, names, extra_info);
SWEEPD_DEFINE_JSON(ServiceSpec, run, ready, reset, timeout, restart_on);
SWEEPD_DEFINE_JSON(UploadSpec, to, when);
SWEEPD_DEFINE_JSON(JobSpec, name, run, timeout, grace, retries, cells, results, metrics, v3, has_test_matrix,
                   warmup, service, extract, reject, gpus_per_task, profile);
SWEEPD_DEFINE_JSON(BuildOfRun, run, config);
SWEEPD_DEFINE_JSON(ExplainSpec, of_run, before, after, job, cell, benchmark, variant, metric, ratio, notes);
SWEEPD_DEFINE_JSON(ScoreSpec, method, reference, models, weights);
SWEEPD_DEFINE_JSON(RunSpec, sweep, sweep_file, recipe, configs, pass_env, hooks, machine, slurm, jobs, repeat,
                   repeat_max, min_effect, fail_on_regression, score, is_imported, has_artifacts, upload,
                   bisect, ci, ci_home, visible_devices, order, keep_going, timeout, baseline, publish, seed,
                   is_on_state_disk, own_home, is_ab, caches, fresh_rounds, is_adjusted, branch, follow_up,
                   alert, own_recipes, focus, wants_explanation, explain);

std::string cell_name(const Cell& cell) {
  Strings parts;
  for (const MatrixValue& value : cell.values) parts.push_back(value.key + "=" + value.text);
  const bool named =
      std::any_of(cell.values.begin(), cell.values.end(), [](const auto& v) { return v.key == "shard"; });
  if (cell.shards > 1 && !named) parts.push_back(formatted("shard={}", cell.shard));
  return join(parts, ",");
}

Json matrix_json(const Cell& cell) {
  Json matrix = Json::object();
  for (const MatrixValue& value : cell.values) matrix[value.key] = parse_json(value.json);
  return matrix;
}

Cell JobSpec::served_part(std::size_t cell) const {
  Cell part;
  for (const MatrixValue& value : cells.at(cell).values) {
    if (service && is_listed(service->restart_on, value.key)) part.values.push_back(value);
  }
  return part;
}

Strings JobSpec::keys_sharing_service() const {
  Strings keys;
  for (const Cell& cell : cells) {
    for (const MatrixValue& value : cell.values) {
      if (service && !is_listed(service->restart_on, value.key) && !is_listed(keys, value.key))
        keys.push_back(value.key);
    }
  }
  return keys;
}

std::vector<std::size_t> JobSpec::cells_served_with(std::size_t cell) const {
  if (!service) return {cell};
  const std::string own = cell_name(served_part(cell));
  std::vector<std::size_t> sharing;
  for (std::size_t other = 0; other < cells.size(); ++other) {
    if (cell_name(served_part(other)) == own) sharing.push_back(other);
  }
  return sharing;
}

std::set<int> RunSpec::slot_sizes() const {
  std::set<int> sizes;
  for (const JobSpec& one : jobs) sizes.insert(gpus_per_task(one));
  return sizes == std::set{kAllGpus} ? std::set<int>() : sizes;
}

Extraction extraction_of(const JobSpec& job, bool of_files) {
  Extraction extraction{job.name, job.extract, of_files ? Strings() : job.reject};
  std::erase_if(extraction.rules, [&](const ExtractRule& rule) { return rule.file.empty() == of_files; });
  return extraction;
}

std::optional<std::string> RunSpec::line() const {
  const bool has_uncommitted_work =
      (recipe.has_source() && recipe.checkouts.front().ref == kWorktree) ||
      std::any_of(configs.begin(), configs.end(), [](const Config& one) { return one.ref == kWorktree; });
  if (is_adjusted || is_ab || bisect || is_follow_up() || ci.pull_request != 0 || has_uncommitted_work)
    return std::nullopt;
  const bool is_named =
      !branch.empty() && recipe.has_source() && !is_one_of(recipe.checkouts.front().ref, {"", "HEAD"});
  const std::string name = is_named || ci.branch.empty() ? branch : replace_all(ci.branch, "refs/heads/", "");
  return is_one_of(name, {"main", "master"}) ? "" : name;
}

std::string overdue_reason(const RunSpec& spec) {
  return formatted("the run's timeout of {} passed", format_duration(spec.timeout));
}

const Config& RunSpec::config(const std::string& name) const { return find_named(configs, name, "config"); }

const JobSpec& RunSpec::job(const std::string& name) const { return find_named(jobs, name, "job"); }

}  // namespace sweepd
