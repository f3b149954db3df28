#include "envmgr/lock_file.hpp"

#include "base/json.hpp"
#include "base/text.hpp"
#include "envmgr/conda.hpp"
#include "envmgr/pip_settings.hpp"
#include "envmgr/requirement.hpp"

namespace sweepd {
namespace {

Strings locked_pip_lines(const Recipe& recipe, const Config& config, const Lock& lock) {
  // In another sweep, the same names must not be taken from another index.
  PipSettings arguments;
  arguments.add_arguments(recipe.env.pip_args);
  Strings lines = arguments.source_lines(recipe.sweep_dir);
  for (const auto* source : {&config.constraints, &config.requirements}) {
    for (const RequirementLine& line : *source) {
      const bool includes_more = contains_any(line.text.substr(0, 4), {"-r", "-c", "--re", "--co"}) &&
                                 !line.text.starts_with("--require-hashes");
      if (parse_requirement(line.text).is_option && !includes_more) lines.push_back(line.text);
    }
  }
  for (const LockedPackage& package : lock.packages) lines.push_back(package.requirement);
  return lines;
}

/// A JSON string is also a YAML one.
std::string yaml_items(const Strings& items, std::string_view indent) {
  std::string text;
  for (const std::string& item : items) text += formatted("{}- {}\n", indent, dump_json(item));
  return text;
}

}  // namespace

LockFile write_lock_file(const Recipe& recipe, const Config& config, const Lock& lock) {
  std::string text = formatted(
      "# What the config {} resolved to. Put it in configs/ to get the same environment.\n", config.name);
  for (const auto& [name, commit] : lock.commits)
    text += formatted("# {}: {}\n", name.empty() ? "source" : name, commit);
  const Strings pip_lines = locked_pip_lines(recipe, config, lock);
  if (config.backend != Backend::kConda) {
    return {".txt", text + formatted("# Python: {}\n", lock.python.string()) + join(pip_lines, "\n") + "\n"};
  }
  const Strings channels = conda_channels(recipe, config);
  if (!channels.empty()) text += "channels:\n" + yaml_items(channels, "  ");
  Strings specs;
  for (const CondaPackage& package : lock.conda)
    specs.push_back(formatted("{}={}={}", package.name, package.version, package.build));
  std::sort(specs.begin(), specs.end());
  text += "dependencies:\n" + yaml_items(specs, "  ");
  if (!lock.packages.empty()) text += "  - pip:\n" + yaml_items(pip_lines, "      ");
  if (!config.conda_variables.empty()) text += "variables: " + dump_json(config.conda_variables) + "\n";
  return {".yml", text};
}

}  // namespace sweepd
