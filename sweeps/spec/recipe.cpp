#include "sweeps/spec/recipe.hpp"

#include "base/json.hpp"
#include "sweeps/spec/commit.hpp"

namespace sweepd {

SWEEPD_DEFINE_JSON(RequirementLine, text, origin);
SWEEPD_DEFINE_JSON(Config, name, file, backend, requirements, constraints, conda_packages, channels,
                   adds_to_configured_channels, conda_variables, pip_directory, commit);
SWEEPD_DEFINE_JSON(Commit, hash, parents, time, author, subject);
SWEEPD_DEFINE_JSON(EnvSettings, backend, python, installer, pip_args, conda_packages, channels, install,
                   inputs, activate, refresh);
SWEEPD_DEFINE_JSON(Checkout, name, repo, ref, commit, submodules, follow_date, build);
SWEEPD_DEFINE_JSON(Recipe, sweep_dir, env, checkouts, workdir, vars);

bool is_remote_repository(std::string_view repo) { return repo.find(':') < repo.find('/'); }

bool needs_building(const Recipe& recipe, const Config& config) {
  return config.backend != Backend::kNone || !recipe.checkouts.empty() || !recipe.env.install.empty();
}

}  // namespace sweepd
