#include "sweeps/read/sweep_reader.hpp"

#include <unistd.h>

#include "base/files.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "base/text_file.hpp"
#include "base/units.hpp"
#include "sweeps/plan/plan.hpp"
#include "sweeps/read/config_folder.hpp"
#include "sweeps/read/fields.hpp"
#include "sweeps/read/goal_sections.hpp"
#include "sweeps/read/job_section.hpp"
#include "sweeps/read/matrix.hpp"
#include "sweeps/read/overrides.hpp"
#include "sweeps/read/selection.hpp"
#include "sweeps/read/slurm_section.hpp"
#include "sweeps/read/sweep_file.hpp"
#include "sweeps/spec/limits.hpp"

namespace sweepd {
namespace {

Path locate_sweep(const SweepRequest& request, const Path& root) {
  if (request.sweep.empty()) fail(Fault::kInput, "the sweep's name is empty; give a folder");
  std::error_code error;
  Path path = std::filesystem::canonical(request.directory / request.sweep, error);
  if (!error && is_folder(path)) return path;
  if (!error && Path(request.sweep).filename() == "sweep.yaml")
    return std::filesystem::canonical((request.directory / request.sweep).parent_path());
  const bool is_name =
      !root.empty() && !request.sweep.starts_with('/') && !is_listed(split(request.sweep, '/'), "..");
  if (is_name && is_folder(root / request.sweep)) return std::filesystem::canonical(root / request.sweep);

  const auto close = is_name ? nearest(request.sweep, list_folder(root)) : std::nullopt;
  reject({request.sweep}, "is not a sweep folder{} ({}); {}",
         is_name ? ", here or under " + root.string() : "", error ? error.message() : "it is a file",
         close ? formatted("did you mean '{}'?", *close) : "'sweepctl init DIR' makes one");
}

std::string read_sweep_file(const Path& folder) {
  if (access(folder.c_str(), X_OK) != 0) reject({folder}, "cannot be read: {}", errno_text(errno));
  const Path file = folder / "sweep.yaml";
  if (is_present(file) || std::filesystem::is_symlink(file)) return read_text_file(file, kMaxYamlSize);
  if (is_present(folder / "sweep.yml"))
    reject({folder / "sweep.yml"}, "is not read; rename it to sweep.yaml");
  return "";
}

Strings names_of_configs(const std::vector<Config>& configs) {
  Strings names;
  for (const Config& config : configs) names.push_back(config.name);
  return names;
}

void select_configs(RunSpec& spec, const Strings& only, const YamlNode& settings) {
  const Strings names = names_of_configs(spec.configs);
  const auto require_config = [&](const std::string& name, const Location& where) {
    if (!is_listed(names, name))
      reject(where, "there is no config '{}'; {}", one_line(name), suggest(name, names));
  };
  if (!spec.baseline.empty()) require_config(spec.baseline, settings.find("baseline")->location);
  for (const std::string& name : only) require_config(name, {"--only"});
  if (!only.empty())
    std::erase_if(spec.configs, [&](const Config& config) { return !is_listed(only, config.name); });
  if (!is_listed(names_of_configs(spec.configs), spec.baseline)) spec.baseline = spec.configs.front().name;
}

void read_configs(RunSpec& spec, Strings& warnings) {
  Bytes size = 0;
  for (Config& config : spec.configs) {
    read_config(spec.recipe, config, warnings);
    size += dump_json(config).size();
    if (size > kMaxSweepSize) {
      reject({spec.recipe.sweep_dir / config.file},
             "the configs together pass the limit of {}; split the sweep", format_size(kMaxSweepSize));
    }
  }
}

/// `repeat: N` is the most rounds that a race may take, and `{min, max}` gives both bounds.
void bound_races(RunSpec& spec) {
  for (JobSpec& job : spec.jobs) {
    if (!job.best) continue;
    job.best->least_rounds = spec.repeat_max > 0 ? spec.repeat : 1;
    job.best->most_rounds = std::max(spec.repeat, spec.repeat_max);
  }
}

/// The defaults that depend on how many configs there are.
void choose_rounds_and_caches(RunSpec& spec, const YamlNode& settings, bool is_gate) {
  const auto is_given = [&](const char* key) {
    return settings.find(key) != nullptr && !settings.find(key)->is_null();
  };
  if (is_given("repeat")) bound_races(spec);
  const std::size_t races = spec.races().size();
  const bool has_verdicts =
      !spec.has_one_config() || std::ranges::any_of(spec.jobs, &JobSpec::is_held_to_targets);
  if (races > 0 && races == spec.jobs.size()) {
    spec.repeat = 1;
    spec.repeat_max = 0;
  } else if (is_gate && has_verdicts && !is_given("repeat")) {
    spec.repeat = kLeastRoundsOfGate;
    // Configs that run one after another cannot be looked at on the way.
    if (spec.order == Order::kInterleaved || spec.spreads_rounds()) {
      spec.order = Order::kInterleaved;
      spec.repeat_max = kMostRoundsOfGate;
    }
  }
  const bool compares_rounds =
      spec.is_adaptive() || ((spec.repeat > 1 || races > 0) && !spec.has_one_config());
  // A race's later rounds run no other job, so they would miss what one had compiled for its first.
  const bool may_be_prepared = races > 0 && !spec.jobs.front().best;
  if (compares_rounds && !may_be_prepared && !is_given("caches")) spec.caches = CacheLife::kRound;
}

void warn_of_own_caches(const RunSpec& spec, Strings& warnings) {
  if (spec.caches != CacheLife::kRound) return;
  Strings names;
  Variables redirected = compile_caches({});
  if (spec.redraws_files()) redirected.emplace("XDG_CACHE_HOME", "");
  for (const auto& [name, folder] : redirected) {
    const auto sets_it = [&, &name = name](const auto& part) { return part.vars.contains(name); };
    if (spec.recipe.vars.contains(name) || is_listed(spec.pass_env, name) ||
        std::ranges::any_of(spec.configs, sets_it) || std::ranges::any_of(spec.jobs, sets_it))
      names.push_back(name);
  }
  if (!names.empty())
    warnings.push_back(
        formatted("the sweep sets {}, which sweepd then does not empty between rounds, so its verdicts hold "
                  "for one tuning; leave that to sweepd",
                  join_some(names, 3)));
}

void resolve_paths(Recipe& recipe, const YamlNode& settings, const SweepRequest& request) {
  for (Checkout& checkout : recipe.checkouts) {
    if (!is_remote_repository(checkout.repo))
      checkout.repo = request.where_is(resolve_path(recipe.sweep_dir, checkout.repo));
  }
  if (contains(recipe.env.python, "/")) recipe.env.python = resolve_path(recipe.sweep_dir, recipe.env.python);
  for (const std::string& input : recipe.env.inputs) {
    if (is_present(recipe.sweep_dir / input)) continue;
    reject(settings.find("env")->find("inputs")->location,
           "there is no file '{}' in the sweep; correct 'inputs'", input);
  }
}

/// It replaces every job's matrix and shards. An empty `include` leaves nothing to run, as in PyTorch's CI.
void apply_test_matrix(RunSpec& spec, const SweepRequest& request) {
  const bool is_inline = trim(request.matrix).starts_with('{');
  const YamlNode matrix = parse_yaml(
      is_inline ? request.matrix : read_text_file(request.directory / request.matrix, kMaxYamlSize),
      is_inline ? "--matrix" : request.matrix);
  const YamlNode* include = matrix.find("include");
  if (include == nullptr || !include->is_list())
    reject({"--matrix"}, R"(needs a list under "include", as in {{"include": [{{"config": "perf"}}]}})");
  const std::vector<Cell> cells = include->children.empty() && matrix.children.size() == 1
                                      ? std::vector<Cell>()
                                      : expand_matrix(&matrix, 1);
  if (cells.size() * spec.jobs.size() > kMaxTasks)
    reject({"--matrix"}, "makes more tasks than the limit of {}", kMaxTasks);
  for (JobSpec& job : spec.jobs) {
    job.cells = cells;
    job.has_test_matrix = true;
    require_cards_in_cells(job, {"--matrix"});
    require_goals_fit_cells(job, {"--matrix"});
  }
}

void resolve_score_files(RunSpec& spec, const YamlNode& settings) {
  if (!spec.score) return;
  for (Path* file : {&spec.score->reference, &spec.score->models}) {
    if (file->empty()) continue;
    *file = resolve_path(spec.recipe.sweep_dir, *file);
    if (!is_present(*file))
      reject(settings.find("score")->location, "there is no file {}; a relative path starts at the sweep",
             file->string());
  }
}

void require_workdir(const RunSpec& spec, const YamlNode& settings) {
  const Recipe& recipe = spec.recipe;
  const bool is_companion =
      std::any_of(recipe.checkouts.begin(), recipe.checkouts.end(),
                  [&](const Checkout& checkout) { return checkout.name == recipe.workdir; });
  if (is_companion || !spec.hooks.setup.empty() || is_folder(recipe.sweep_dir / recipe.workdir)) return;
  reject(settings.find("workdir")->location,
         "'{}' is neither a companion nor a folder (a relative path starts at the sweep)", recipe.workdir);
}

}  // namespace

SWEEPD_DEFINE_JSON(SweepRequest, sweep, directory, settings, vars, only, matrix, jobs, cells, is_gate, moved);

SweepDraft draft_sweep(const SweepRequest& request, const HostFile& host) {
  const Path folder = locate_sweep(request, host.sweep_root);
  const Path file = folder / "sweep.yaml";
  const std::string text = read_sweep_file(folder);
  if (!is_present(file) && !is_present(folder / "configs") && !request.may_be_bare) {
    reject({folder}, "is not a sweep: it has neither sweep.yaml nor configs/; 'sweepctl init DIR' makes one");
  }
  YamlNode settings = merge_yaml(host.defaults, parse_yaml(text, file));
  as_map(settings);
  return {folder, text, std::move(settings)};
}

void apply_overrides(YamlNode& settings, const SweepRequest& request) {
  for (const std::string& setting : request.settings) apply_setting(settings, setting);
  for (const std::string& variable : request.vars) apply_variable(settings, variable);
}

Sweep read_sweep(const SweepRequest& request, const HostFile& host) {
  SweepDraft draft = draft_sweep(request, host);
  apply_overrides(draft.settings, request);
  return complete_sweep(draft, request);
}

Sweep complete_sweep(const SweepDraft& draft, const SweepRequest& request) {
  const auto& [folder, text, settings, has_only_entries] = draft;
  const Path file = folder / "sweep.yaml";
  Sweep sweep{.spec = parse_sweep_settings(settings)};
  RunSpec& spec = sweep.spec;
  if (spec.jobs.empty()) {
    reject({file},
           "there are no jobs to run; add 'jobs: [{{name: bench, run: COMMAND}}]' here, or under 'defaults' "
           "in the host file");
  }
  if (!request.matrix.empty()) apply_test_matrix(spec, request);
  select_part(spec.jobs, request.jobs, request.cells);
  fit_machine_to_executor(spec, settings, sweep.warnings);
  fit_slots_to_executor(spec, {file}, sweep.warnings);
  if (spec.machine.gpus.empty() &&
      (spec.machine.gpu_clocks.any() || spec.machine.gpu_power_limit || spec.machine.gpu_persistence)) {
    reject(settings.find("machine")->location, "only chosen GPUs are tuned; say which, as in 'gpus: [0]'");
  }
  spec.sweep = folder.filename();
  spec.sweep_file = text;
  spec.origin.is_adjusted = !request.settings.empty() || !request.vars.empty() || !request.only.empty() ||
                            !request.jobs.empty() || !request.cells.empty();
  spec.recipe.sweep_dir = folder;
  resolve_paths(spec.recipe, settings, request);
  require_workdir(spec, settings);
  resolve_score_files(spec, settings);
  if (!has_only_entries) spec.configs = list_configs(spec.recipe, spec.configs, sweep.warnings);
  for (Config& config : spec.configs)
    config = has_only_entries ? completed_config(spec.recipe, config) : config;
  select_configs(spec, request.only, settings);
  choose_rounds_and_caches(spec, settings, request.is_gate);
  if (count_tasks(spec) > kMaxTasks) {
    reject({file}, "the sweep makes {} tasks, past the limit of {} for one run; lower 'repeat', or split it",
           count_tasks(spec), kMaxTasks);
  }
  read_configs(spec, sweep.warnings);
  warn_of_few_rounds(spec, sweep.warnings);
  warn_of_own_caches(spec, sweep.warnings);
  if (!spec.recipe.env.mounts.empty() &&
      std::ranges::count(spec.configs, Backend::kImage, &Config::backend) == 0)
    sweep.warnings.emplace_back("'env.mounts' has no effect, as no config has an 'image'");
  if (spec.is_adaptive() && spec.has_one_config() &&
      std::ranges::none_of(spec.jobs, &JobSpec::is_held_to_targets))
    sweep.warnings.push_back(formatted("one config has no verdicts to settle, so it runs {}",
                                       count_of(static_cast<std::size_t>(spec.repeat), "round")));
  for (const JobSpec& job : spec.jobs) append(sweep.warnings, warnings_about(job));
  return sweep;
}

}  // namespace sweepd
