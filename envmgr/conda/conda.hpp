#pragma once

#include "envmgr/workshop.hpp"

namespace sweepd {

/// What conda is asked for: the config's packages, the sweep's, and Python and pip where they are needed.
Strings conda_specs(const Recipe& recipe, const Config& config);
Strings conda_channels(const Recipe& recipe, const Config& config);

/// "numpy" for "conda-forge::numpy>=1.26".
std::string conda_spec_name(std::string_view spec);
/// Whether a spec leaves no newer release to find. Python and pip count as pinned at any precision.
bool is_pinned_conda_spec(std::string_view spec);

std::vector<CondaPackage> solve_conda(Workshop& workshop);
/// Installs exactly these, with no solving.
void create_conda_environment(Workshop& workshop, const std::vector<CondaPackage>& packages,
                              const Path& prefix);

StringMap installed_conda_packages(const Path& prefix);
/// What its packages set through `etc/conda/env_vars.d`.
Variables conda_package_variables(const Path& prefix);

/// Whether the channels of the user's .condarc are left out.
bool has_only_own_channels(const Recipe& recipe, const Config& config);
/// Whether it names each package by its address, so that there is nothing to solve.
bool is_explicit(const Config& config);

}  // namespace sweepd
