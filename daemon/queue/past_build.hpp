#pragma once

#include "daemon/api/views.hpp"
#include "daemon/protocol/layout.hpp"
#include "db/store.hpp"
#include "envmgr/environment.hpp"

// For runs that measure an earlier run's builds again.
namespace sweepd {

/// A config, as one run had it.
struct PastBuild {
  PastBuild(Store& store, RunId id, const std::string& name);

  /// Throws if there is none.
  [[nodiscard]] Lock lock() const;
  [[nodiscard]] std::string commit() const;
  [[nodiscard]] bool can_run_again() const { return !spec.purpose.traits().launches_are_files; }
  /// Makes it a config of another run.
  void add_to(RunSpec& other, const std::string& name) const;
  /// For that run to start with.
  [[nodiscard]] std::vector<EnvironmentRow> locks_as(const std::string& name) const;

  RunId run;
  RunSpec spec;
  Config config;
  std::optional<EnvironmentRow> row;
  EnvironmentFacts facts;
};

/// The jobs of a run that come before this one and left no results, and so are there to prepare for others.
std::vector<JobSpec> jobs_preparing_for(Store& store, const PastBuild& build, const std::string& job);

}  // namespace sweepd
