#include "sweeps/read/bisect_file.hpp"

#include "base/files.hpp"
#include "base/text.hpp"
#include "base/text_file.hpp"
#include "base/units.hpp"
#include "sweeps/read/fields.hpp"
#include "sweeps/spec/derived_runs.hpp"
#include "sweeps/spec/limits.hpp"

namespace sweepd {
namespace {

std::string as_commit(const YamlNode& node) {
  std::string name(trim(as_text(node)));
  if (name.starts_with('-')) reject(node.location, "'{}' cannot start with '-'", node.key);
  return name;
}

double as_threshold(const YamlNode& node) {
  const auto fraction = parse_percentage(node.text.ends_with('%') ? node.text : node.text + "%");
  if (!fraction || *fraction <= 0)
    reject(node.location, "'threshold' must be a percentage above zero, such as 7");
  return parse_number(trim(replace_all(node.text, "%", ""))).value_or(0);
}

double as_minutes(const YamlNode& node) {
  const auto duration = parse_duration(parse_number(node.text) ? node.text + "m" : node.text);
  if (!duration || *duration <= Seconds::zero())
    reject(node.location, "'timeout' must be the minutes that one launch may take, such as 120");
  return parse_number(node.text).value_or(duration->count() / 60);
}

}  // namespace

Sweep read_bisection(const SweepRequest& request, const HostFile& host) {
  Path folder = resolve_path(request.directory, request.sweep);
  if (!is_folder(folder) && !host.sweep_root.empty() && is_folder(host.sweep_root / request.sweep))
    folder = resolve_path(host.sweep_root, request.sweep);
  const Path file = folder / "config.yaml";
  if (!is_present(file))
    reject({file}, "is missing; it gives the start, end, threshold, direction and timeout");
  YamlNode root = parse_yaml(read_text_file(file, kMaxYamlSize), file);
  root.key = "config.yaml";
  // The last four are written by TorchBench's nightly, and not read.
  const Fields fields(root, {"start", "end", "threshold", "direction", "timeout", "tests", "end_version",
                             "max_runs", "max_time", "sweep", "config", "start_version", "start_git_version",
                             "end_git_version", "details"});
  BisectSpec bisect{.directory = std::filesystem::canonical(folder),
                    .start = as_commit(fields.require("start", "a87a1c1")),
                    .end = as_commit(fields.require("end", "0ead9d5")),
                    .threshold = as_threshold(fields.require("threshold", "7")),
                    .direction = as_enum<Direction>(fields.require("direction", "increase")),
                    .timeout = as_minutes(fields.require("timeout", "120"))};
  fields.read("tests", bisect.tests, as_text_list);
  fields.read("end_version", bisect.end_version, as_text);
  fields.read("max_runs", bisect.max_runs, [](const YamlNode& node) { return as_integer(node, 2, 10'000); });
  fields.read("max_time", bisect.max_time, as_positive_duration);
  if (pytest_filter(bisect.tests).size() > 2 * kMaxTextSize)
    reject(fields.find("tests")->location, "'tests' is too long for a variable; list fewer, or leave it out");

  SweepRequest inner = request;
  inner.sweep = folder;
  inner.may_be_bare = true;
  fields.read("sweep", inner.sweep,
              [&](const YamlNode& node) { return request.where_is(resolve_path(folder, as_text(node))); });
  if (inner.only.empty())
    fields.read("config", inner.only, [](const YamlNode& node) { return Strings{as_text(node)}; });
  Sweep sweep = read_sweep(inner, host);
  RunSpec& spec = sweep.spec;
  if (!spec.recipe.has_source())
    reject({spec.recipe.sweep_dir / "sweep.yaml"},
           "a bisection needs a repository; add 'source: {{repo: PATH, build: COMMAND}}'");
  if (spec.configs.size() > 1)
    sweep.warnings.push_back(
        formatted("a bisection uses one config, here {}; choose with --only", spec.baseline));
  bisect.base = spec.config(spec.baseline);
  spec.sweep = folder.filename();
  sweep.spec = bisection_of(spec, std::move(bisect));
  return sweep;
}

}  // namespace sweepd
