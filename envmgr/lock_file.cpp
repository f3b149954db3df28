#include "envmgr/lock_file.hpp"

#include "base/json.hpp"
#include "base/text.hpp"
#include "envmgr/conda.hpp"
#include "envmgr/pip_settings.hpp"
#include "envmgr/requirement.hpp"

namespace sweepd {
namespace {

/// The additions that can stand in the lock. The others are only named in `comments`.
StringMap installable_additions(const Lock& lock, std::string& comments) {
  // One line with a hash makes pip demand one of all.
  const bool has_hashes =
      std::any_of(lock.packages.begin(), lock.packages.end(),
                  [](const LockedPackage& package) { return contains(package.requirement, "--hash"); });
  StringMap added;
  if (!lock.additions.empty()) comments += "# env.install and the builds then changed these:\n";
  for (const auto& [name, line] : lock.additions) {
    const bool is_comment = line.starts_with('#');
    comments += is_comment ? line + "\n"
                           : formatted("# {}{}\n", line, has_hashes ? ", left out for want of a hash" : "");
    if (!is_comment && !has_hashes) added[name] = line;
  }
  return added;
}

Strings locked_pip_lines(const Recipe& recipe, const Config& config, const Lock& lock,
                         const StringMap& added) {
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
  for (const LockedPackage& package : lock.packages) {
    if (!added.contains(package.name)) lines.push_back(package.requirement);
  }
  for (const auto& [name, line] : added) lines.push_back(line);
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
  const StringMap added = installable_additions(lock, text);
  const Strings pip_lines = locked_pip_lines(recipe, config, lock, added);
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
  if (!lock.packages.empty() || !added.empty()) text += "  - pip:\n" + yaml_items(pip_lines, "      ");
  if (!config.conda_variables.empty()) text += "variables: " + dump_json(config.conda_variables) + "\n";
  return {".yml", text};
}

}  // namespace sweepd
