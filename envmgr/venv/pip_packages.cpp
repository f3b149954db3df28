#include "envmgr/venv/pip_packages.hpp"

#include "base/error.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "envmgr/base_environment.hpp"
#include "envmgr/conda/conda.hpp"
#include "envmgr/remembered.hpp"
#include "envmgr/venv/installers.hpp"
#include "envmgr/venv/pip_input.hpp"
#include "envmgr/venv/pip_settings.hpp"
#include "envmgr/venv/requirement.hpp"

namespace sweepd {
namespace {

Lock resolve_with(Installer installer, PipInput& input, Lock lock) {
  lock.installer = installer;
  input.workshop.say(formatted("resolving with {}", name_of(installer)));
  installer_for(installer).resolve(input, input.workshop.cache.prefix(lock.base_key), lock);
  std::sort(lock.packages.begin(), lock.packages.end(),
            [](const auto& a, const auto& b) { return a.name < b.name; });
  return lock;
}

Lock resolve_with_uv_or_pip(PipInput& input, const Lock& base) {
  const bool may_fall_back = input.workshop.request.recipe.env.installer == Installer::kAuto;
  std::string obstacle;
  try {
    const Strings untranslated = input.settings.untranslated();
    if (!untranslated.empty())
      fail(Fault::kFailure, "uv has no counterpart of pip's {}", join(untranslated, ", "));
    return resolve_with(Installer::kUv, input, base);
  } catch (const Error& error) {
    if (!may_fall_back || error.fault() == Fault::kNoSpace) throw;
    obstacle = error.what();
  }
  Lock lock = resolve_with(Installer::kPip, input, base);
  lock.installer_notice = formatted("pip is used in place of uv ({})", one_line(obstacle, 200));
  return lock;
}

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

}  // namespace

void fold_in_packages(Config& config) {
  for (const RequirementLine& package : config.packages) {
    const std::string name = parse_requirement(package.text).name;
    const auto names_it = [&](const RequirementLine& line) {
      return !name.empty() && parse_requirement(line.text).name == name;
    };
    std::erase_if(config.requirements, names_it);
    std::erase_if(config.constraints, names_it);
  }
  for (const RequirementLine& package : std::exchange(config.packages, {})) {
    const Requirement wanted = parse_requirement(package.text);
    const bool was_condas =
        std::erase_if(config.conda_packages, [&](const std::string& spec) {
          return normalise_name(conda_spec_name(spec)) == normalise_name(conda_spec_name(package.text));
        }) > 0;
    if (was_condas && wanted.location.empty()) {
      config.conda_packages.push_back(package.text);
    } else {
      config.requirements.push_back(package);
    }
  }
}

Lock resolve_packages(Workshop& workshop, const Lock& base, const std::vector<RequirementLine>& more) {
  PipInput input(workshop, more);
  if (input.is_empty()) return base;
  const Installer choice = workshop.request.recipe.env.installer;
  const bool tries_uv = choice == Installer::kUv || (choice == Installer::kAuto && workshop.find_tool("uv"));
  return remembered(
      workshop, {"pip", base.base_key, choice, tries_uv, input.question()}, input.is_all_pinned(), [&] {
        ensure_base(workshop, base);
        return tries_uv ? resolve_with_uv_or_pip(input, base) : resolve_with(Installer::kPip, input, base);
      });
}

PipLock pip_lock(const Recipe& recipe, const Config& config, const Lock& lock) {
  std::string text = formatted(
      "# What the config {} resolved to. Put it in configs/ to get the same environment.\n", config.name);
  for (const auto& [name, commit] : lock.commits)
    text += formatted("# {}: {}\n", name.empty() ? "source" : name, commit);
  const StringMap added = installable_additions(lock, text);

  return {text, locked_pip_lines(recipe, config, lock, added), !lock.packages.empty() || !added.empty()};
}

}  // namespace sweepd
