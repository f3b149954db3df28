#pragma once

// Bisections that start from two configs of a finished run.

#include <optional>

#include "daemon/analysis/messages.hpp"
#include "daemon/api/run_secrets.hpp"
#include "daemon/core/loop.hpp"
#include "daemon/protocol/layout.hpp"
#include "db/store.hpp"
#include "envmgr/environment.hpp"
#include "sweeps/spec/spec.hpp"

namespace sweepd {

/// A search from the config `base` of a run to `config`, with nothing to search yet. Without `tests` and
/// `threshold`, it follows each series that changed in `comparison`, of those two configs, by half of its
/// change.
BisectSpec search_between(const RunSpec& spec, const std::string& base, const std::string& config,
                          const ComparisonView& comparison, Strings tests, std::optional<double> threshold);

/// Makes it follow those of the answers that seem different, in place of any figure. Throws if none does.
void aim_at_answers(BisectSpec& bisect, const std::vector<JudgedAnswer>& answers);

/// Gives it the package changes between the two.
void aim_at_packages(BisectSpec& bisect, const Config& candidate, const Lock& before, const Lock& after);
/// Makes its base ask for exactly these packages.
void pin_packages(BisectSpec& bisect, const Lock& lock);

/// What a worker needs to ask about the commits of a run's source.
EnvRequest tools_for_git(const Recipe& recipe, const RunSecrets& secrets, const Path& cache);

/// Gives it the history between its ends. Returns warnings.
Async<Strings> read_commits(BisectSpec& bisect, const Recipe& recipe, const RunSecrets& secrets,
                            const Identity& user, const StateLayout& layout);

/// Makes its ends the commits of the two. Returns warnings.
Strings aim_at_commits(BisectSpec& bisect, Store& store, RunId run, const ComparisonView& comparison);

}  // namespace sweepd
