#pragma once

#include "envmgr/workshop.hpp"

namespace sweepd {

/// What the files of a config's `project` say, before anything is checked out. Empty for a config without
/// one.
struct ProjectFiles {
  LockedProject locked;
  std::string python;  ///< A version or a range; empty for any.
  /// Of a project without a lock file, as far as pyproject.toml lists them.
  std::vector<RequirementLine> requirements;
  StringMap local_files;  ///< As in a lock.
};

/// `commit` is the source's, if the recipe has one. Throws if it holds no such project.
ProjectFiles find_project(Workshop& workshop, const std::string& commit);

/// Where a path that is written as the project's lies, in a built environment.
Path project_folder(const Environment& environment, const Path& path);

/// For uv and pixi, whose own settings count here.
Variables project_tool_variables(Workshop& workshop, const Environment& environment);
/// Throws if it is not on PATH.
Path project_tool(const Workshop& workshop, ProjectTool tool);
/// Tries again after a network fault. Throws the tool's own reason, or that the lock file is stale.
CommandResult run_project_tool(Workshop& workshop, const LockedProject& project, const Command& command);

/// A list of what a project's lock file installed, for the published results.
std::string describe_locked_project(const Config& config, const Lock& lock);

}  // namespace sweepd
