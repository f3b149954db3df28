#include "sweeps/read/sweep_file.hpp"

#include <set>

#include "base/shell.hpp"
#include "base/text.hpp"
#include "sweeps/read/analysis_sections.hpp"
#include "sweeps/read/config_entries.hpp"
#include "sweeps/read/fields.hpp"
#include "sweeps/read/image_keys.hpp"
#include "sweeps/read/job_section.hpp"
#include "sweeps/read/machine_section.hpp"
#include "sweeps/read/slurm_section.hpp"
#include "sweeps/read/upload_sections.hpp"
#include "sweeps/spec/limits.hpp"

namespace sweepd {
namespace {

int as_count(const YamlNode& node) { return as_integer(node, 1, kMaxTasks); }

EnvSettings parse_env(const YamlNode& node) {
  const Fields fields(node, {"backend", "python", "installer", "pip_args", "conda_packages", "channels",
                             "install", "inputs", "activate", "refresh", "project", "image", "mounts"});
  EnvSettings env;
  fields.read("backend", env.backend, as_enum<Backend>);
  fields.read("python", env.python, as_operand);
  fields.read("installer", env.installer, as_enum<Installer>);
  fields.read("pip_args", env.pip_args, as_text_list);
  fields.read("conda_packages", env.conda_packages, as_text_list);
  fields.read("channels", env.channels, as_text_list);
  fields.read("install", env.install, as_text);
  fields.read("inputs", env.inputs, as_text_list);
  fields.read("activate", env.activate, as_text);
  fields.read("refresh", env.refresh, as_enum<Refresh>);
  fields.read("project", env.project, parse_project);
  fields.read("image", env.image, parse_image);
  fields.read("mounts", env.mounts, parse_mounts);
  const auto location_of = [](const YamlNode& value) { return value.location; };
  fields.read("python", env.python_location, location_of);
  fields.read("installer", env.installer_location, location_of);
  if (!env.conda_packages.empty() && (env.backend == Backend::kVenv || env.backend == Backend::kNone)) {
    reject(fields.find("conda_packages")->location, "'conda_packages' needs 'backend: conda' or 'auto'");
  }
  return env;
}

std::vector<SameFiles> parse_same(const YamlNode& node) {
  std::vector<SameFiles> all;
  for (const YamlNode& entry : as_map(node)) {
    std::string path = Path(entry.key).lexically_normal();
    if (path.ends_with('/')) path.pop_back();
    if (path.empty() || path == "." || path.starts_with('/') ||
        is_one_of(split(path, '/').front(), {"..", ".git"}))
      reject(entry.location, "'{}' is no file or folder within the source; name one, such as its benchmarks",
             one_line(entry.key, 100));
    all.push_back({path, as_text(entry)});
  }
  return all;
}

Checkout parse_checkout(const YamlNode& node, const std::string& name) {
  Strings known{
      "repo", "ref", "submodules", "skip_submodules", "build", name.empty() ? "same" : "follow_date"};
  const Fields fields(node, known);
  Checkout checkout{
      .name = name, .repo = as_operand(fields.require("repo", "../project")), .location = node.location};
  fields.read("ref", checkout.ref, as_operand);
  fields.read("submodules", checkout.submodules, as_bool);
  fields.read("skip_submodules", checkout.skip_submodules, as_one_or_list);
  fields.read("same", checkout.same, parse_same);
  fields.read("follow_date", checkout.follow_date, as_bool);
  fields.read("build", checkout.build, as_text);
  return checkout;
}

std::vector<Checkout> parse_checkouts(const Fields& fields) {
  std::vector<Checkout> checkouts;
  const YamlNode* source = fields.find("source");
  if (source != nullptr) checkouts.push_back(parse_checkout(*source, ""));
  const YamlNode* companions = fields.find("companions");
  if (companions == nullptr) return checkouts;
  std::set<std::string> suffixes;
  for (const YamlNode& entry : as_map(*companions)) {
    const YamlNode name{.kind = YamlNode::Kind::kScalar, .location = entry.key_location, .text = entry.key};
    checkouts.push_back(parse_checkout(entry, as_name(name)));
    if (checkouts.back().follow_date && source == nullptr) {
      reject(entry.location, "'follow_date' follows the commit of 'source'; add a source, or use 'ref'");
    }
    if (!suffixes.insert(variable_suffix(entry.key)).second) {
      reject(entry.key_location, "two companions would both be SWEEP_SOURCE_{}; rename one",
             variable_suffix(entry.key));
    }
  }
  return checkouts;
}

Strings parse_pass_env(const YamlNode& node) {
  Strings names = as_text_list(node);
  for (const std::string& name : names) {
    // Not quoted back: someone who writes NAME=value here has written a secret.
    if (!is_variable_name(name))
      reject(node.location, "'pass_env' lists only names of variables, as in [HF_TOKEN]");
  }
  return names;
}

std::set<FollowUp> parse_follow_up(const YamlNode& node) {
  std::set<FollowUp> steps;
  for (const YamlNode& step : node.is_scalar() ? std::vector{node} : as_list(node, "[confirm, bisect]"))
    steps.insert(as_enum<FollowUp>(step));
  return steps;
}

void parse_repeat(const YamlNode& node, RunSpec& spec) {
  if (!node.is_map()) {
    spec.repeat = as_count(node);
    return;
  }
  const Fields fields(node, {"min", "max"});
  spec.repeat = as_count(fields.require("min", "5"));
  spec.repeat_max = as_count(fields.require("max", "30"));
  if (spec.repeat_max < spec.repeat) reject(node.location, "'max' is below 'min' under 'repeat'; swap them");
  if (spec.order == Order::kSequential && spec.is_adaptive())
    reject(node.location,
           "'repeat' with 'min' and 'max' compares round by round; remove 'order: sequential'");
}

}  // namespace

Hooks parse_hooks(const YamlNode& node) {
  const Fields fields(node, {"setup", "before_job", "after_job", "teardown"});
  Hooks hooks;
  fields.read("setup", hooks.setup, as_text);
  fields.read("before_job", hooks.before_job, as_text);
  fields.read("after_job", hooks.after_job, as_text);
  fields.read("teardown", hooks.teardown, as_text);
  return hooks;
}

RunSpec parse_sweep_settings(const YamlNode& root) {
  const Fields fields(
      root,
      {"env",    "source", "companions", "workdir", "vars",      "pass_env", "hooks",    "machine", "jobs",
       "repeat", "order",  "keep_going", "timeout", "baseline",  "publish",  "executor", "slurm",   "compare",
       "score",  "upload", "configs",    "caches",  "follow_up", "notify",   "team"});
  RunSpec spec;
  fields.read("env", spec.recipe.env, parse_env);
  spec.recipe.checkouts = parse_checkouts(fields);
  fields.read("configs", spec.configs, parse_config_entries);
  fields.read("workdir", spec.recipe.workdir, as_text);
  fields.read("vars", spec.recipe.vars, parse_vars);
  fields.read("pass_env", spec.pass_env, parse_pass_env);
  fields.read("hooks", spec.hooks, parse_hooks);
  fields.read("machine", spec.machine, parse_machine);
  fields.read("jobs", spec.jobs, parse_jobs);
  fields.read("order", spec.order, as_enum<Order>);
  if (const YamlNode* repeat = fields.find("repeat")) parse_repeat(*repeat, spec);
  if (spec.order == Order::kSequential && spec.repeat > 1 && !spec.slot_sizes().empty())
    reject(fields.find("order")->location,
           "with 'gpus_per_task', the configs of a round share a slot; remove 'order: sequential'");
  fields.read("caches", spec.caches, as_enum<CacheLife>);
  if (const YamlNode* compare = fields.find("compare")) parse_compare(*compare, spec);
  fields.read("score", spec.score, parse_score);
  fields.read("upload", spec.upload, parse_upload);
  fields.read("follow_up", spec.follow_up, parse_follow_up);
  fields.read("notify", spec.notify, as_one_or_list);
  fields.read("team", spec.team, as_text);
  fields.read("keep_going", spec.keep_going, as_bool);
  fields.read("timeout", spec.timeout, as_positive_duration);
  fields.read("baseline", spec.baseline, as_text);
  fields.read("publish", spec.publish, as_enum<Publish>);
  SlurmSpec slurm;
  fields.read("slurm", slurm, parse_slurm);
  if (const YamlNode* executor = fields.find("executor");
      executor != nullptr && as_choice(*executor, {"local", "slurm"}) != 0) {
    if (spec.order == Order::kSequential && spec.repeat > 1)
      reject(executor->location, "on Slurm, the configs of a round share a node; remove 'order: sequential'");
    spec.slurm = slurm;
  }
  return spec;
}

}  // namespace sweepd
