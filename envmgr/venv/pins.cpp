#include "envmgr/venv/pins.hpp"

#include "base/files.hpp"
#include "base/text.hpp"
#include "envmgr/conda/conda.hpp"
#include "envmgr/venv/distributions.hpp"
#include "envmgr/venv/pip_input.hpp"

namespace sweepd {
namespace {

constexpr const char* kSpecifierScript =
    "import sys; from pip._vendor.packaging.specifiers import SpecifierSet as S; "
    "sys.exit(not S(sys.argv[1]).contains(sys.argv[2], prereleases=True))";

bool allows(const Path& prefix, const std::string& specifier, const std::string& version) {
  return run_command({.argv = {prefix / "bin/python", "-I", "-c", kSpecifierScript, specifier, version}})
      .ok();
}

/// Package names with what the config asks of each; "@" for a file or a URL.
std::multimap<std::string, std::string> wishes(Workshop& workshop) {
  std::multimap<std::string, std::string> all;
  const PipInput input(workshop);
  for (const auto* lines : {&input.requirements, &input.constraints}) {
    for (const PipInput::Line& line : *lines)
      all.emplace(line.parsed.name, line.parsed.location.empty() ? line.parsed.specifier : "@");
  }
  for (const std::string& spec : workshop.request.config.conda_packages) {
    if (is_pinned_conda_spec(spec) && conda_spec_name(spec) != spec)
      all.emplace(normalise_name(conda_spec_name(spec)), "@");
  }
  return all;
}

}  // namespace

StringMap installed_packages(const Path& prefix) {
  StringMap packages;
  for (const auto& [name, version] : installed_conda_packages(prefix)) packages[name] = version;
  overlay(packages, versions_of(installed_distributions(prefix)));
  return packages;
}

void require_pins_hold(Workshop& workshop, const Path& prefix, const StringMap& before) {
  const StringMap after = installed_packages(prefix);
  for (const auto& [name, wish] : wishes(workshop)) {
    const std::string was = value_or(before, name);
    const std::string now = value_or(after, name);
    if (was == now || was.empty() || wish.empty() ||
        (wish != "@" && !now.empty() && allows(prefix, wish, now)))
      continue;
    // Not a line whose marker ruled it out: the version that was resolved must have met it.
    if (wish != "@" && exact_version({.specifier = wish}) != was && !allows(prefix, wish, was)) continue;
    fail(Fault::kFailure,
         "env.install or a build broke the pin {}{}: it left {} in place of {}; install with --no-deps, or "
         "change the config",
         name, wish == "@" ? "==" + was : wish, now.empty() ? "nothing" : formatted("{} {}", name, now), was);
  }
}

StringMap additions_since(const Path& prefix, const StringMap& before) {
  const Distributions distributions = installed_distributions(prefix);
  const StringMap after = installed_packages(prefix);
  StringMap lines;
  for (const auto& [name, version] : after) {
    if (value_or(before, name) == version) continue;
    const auto found = distributions.find(name);
    if (found == distributions.end()) {
      lines[name] = formatted("# {} {} is a conda package.", name, version);
      continue;
    }
    const bool is_from_index = found->second.metadata_folder.extension() == ".dist-info" &&
                               !is_present(found->second.metadata_folder / "direct_url.json");
    lines[name] =
        is_from_index
            ? formatted("{}=={}", name, version)
            : formatted("# {} {} is not from an index, so only the same commands bring it.", name, version);
  }
  for (const auto& [name, version] : before) {
    if (!after.contains(name)) lines[name] = formatted("# {} was removed.", name);
  }
  return lines;
}

}  // namespace sweepd
