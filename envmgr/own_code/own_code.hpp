#pragma once

// Configs that differ in their commit must each run their own, and not the files that the submitter works on.

#include "envmgr/workshop.hpp"

namespace sweepd {

/// Where a path in a script ends.
constexpr std::string_view kEndsOfPath = " \t\n'\":;,|&<>()";

/// One environment often serves several worktrees, so they all count.
CallersTree callers_tree_at(Workshop& workshop, const Path& repository);
/// The ways in which these variables lead into the recipe's source, which is on this host.
CallersTree survey_callers_tree(Workshop& workshop, const Recipe& recipe,
                                const std::vector<Variables>& layers);
/// The first path in a command or a value that leads into the tree.
std::optional<Path> path_into(const CallersTree& tree, const std::string& text);

/// Makes commands in the environment use its checkout wherever they would use the caller's tree.
void redirect_to_checkout(const Workshop& workshop, Environment& environment);

/// Likewise for the links in a new checkout that name the tree by its absolute path.
void relink_to_checkout(Workshop& workshop, const Environment& environment);

/// Whether it is a venv or a conda prefix.
bool is_environment(const Path& folder);

/// The part of `path` below `folder`, which is empty for the folder itself. Nothing if it lies elsewhere.
std::optional<Path> path_below(const Path& folder, const Path& path);
/// The same, unless all configs may share it.
std::optional<Path> place_in(const CallersTree& tree, const Path& path);

}  // namespace sweepd
