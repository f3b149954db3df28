#pragma once

// What an environment is made from. `sweeps/` fills these in and `envmgr/` builds them.

#include "base/error.hpp"
#include "base/types.hpp"
#include "sweeps/spec/image.hpp"

namespace sweepd {

enum class Backend { kAuto, kVenv, kConda, kNone, kImage };
constexpr auto names_of(Backend /*tag*/) { return std::array{"auto", "venv", "conda", "none", "image"}; }

enum class Installer { kAuto, kUv, kPip };
constexpr auto names_of(Installer /*tag*/) { return std::array{"auto", "uv", "pip"}; }

enum class Refresh { kAuto, kAlways, kNever };
constexpr auto names_of(Refresh /*tag*/) { return std::array{"auto", "always", "never"}; }

/// One logical line of a requirements file: no comment, continuations joined, passwords masked.
struct RequirementLine {
  std::string text;
  std::string origin;  ///< "configs/a.txt:3"
};
SWEEPD_DECLARE_JSON(RequirementLine);

/// `project:`, a Python or pixi project that is installed with what it depends on.
struct ProjectSpec {
  Path path;  ///< In the config's checkout; absolute in a sweep without a source.
  Strings extras;
  Strings groups;
  std::string environment;
};
SWEEPD_DECLARE_JSON(ProjectSpec);

/// The `ref` that means a repository's files as they are at submission.
constexpr std::string_view kWorktree = "WORKTREE";

/// One config, with the files that its `-r` and `-c` lines name folded in.
struct Config {
  std::string name;
  std::string file;  ///< Relative to the sweep; empty for the config `default`.
  Backend backend = Backend::kVenv;
  std::vector<RequirementLine> requirements;
  std::vector<RequirementLine> constraints;
  Strings conda_packages;
  Strings channels;
  bool adds_to_configured_channels = false;  ///< As in conda's own files, unless they list `nodefaults`.
  Variables conda_variables;
  Path pip_directory;  ///< Where pip starts relative paths.
  // These win over the sweep's.
  std::string ref;
  std::string commit;  ///< What `ref` meant at submission, or what a bisection chose.
  Variables vars;
  std::string python;
  std::optional<ProjectSpec> project;
  std::string image;       ///< A path in it is absolute.
  std::string stands_for;  ///< In a follow-up: the config of the sweep.

  [[nodiscard]] const std::string& name_for_jobs() const { return stands_for.empty() ? name : stands_for; }

  // Not stored.
  std::vector<RequirementLine> packages;  ///< They are folded into the others at submission.
  Location location;                      ///< Of its entry under `configs`.
};
SWEEPD_DECLARE_JSON(Config);

/// The `env:` section.
struct EnvSettings {
  Backend backend = Backend::kAuto;
  std::string python;
  Installer installer = Installer::kAuto;
  Strings pip_args;
  Strings conda_packages;
  Strings channels;
  std::string install;
  Strings inputs;
  std::string activate;
  Refresh refresh = Refresh::kAuto;
  std::vector<Mount> mounts;
  // For messages about a missing tool. Not stored.
  Location python_location;
  Location installer_location;
  std::optional<ProjectSpec> project;  ///< Each config has its own copy.
  std::string image;                   ///< Likewise.
};
SWEEPD_DECLARE_JSON(EnvSettings);

/// A file or folder of the source that all configs take from one of them.
struct SameFiles {
  std::string path;
  std::string config;
  // Once pinned.
  std::string commit;
  std::string object;  ///< git's name for its content.
};
SWEEPD_DECLARE_JSON(SameFiles);

/// `source:`, which has no name, or one of `companions:`.
struct Checkout {
  std::string name;
  std::string repo;
  std::string ref;
  std::string commit;  ///< Empty until pinned.
  bool submodules = false;
  bool follow_date = false;
  std::string build;
  Strings skip_submodules;  ///< Their paths from the top.
  std::vector<SameFiles> same;
  Location location;  ///< Not stored.
};
SWEEPD_DECLARE_JSON(Checkout);

/// Whether git would take `repo` as a URL rather than a path.
bool is_remote_repository(std::string_view repo);

/// The repository that the submitter works in. Configs that compare its commits must not run its files.
struct CallersTree {
  Strings folders;    ///< Its top, and those of its other worktrees. One inside another comes first.
  Strings shared;     ///< Folders in it that all configs may use: the sweep, and environments.
  StringMap entries;  ///< Those of PATH and its like that lead into it, each with its place there.
};
SWEEPD_DECLARE_JSON(CallersTree);

/// What all configs of a sweep have in common.
struct Recipe {
  Path sweep_dir;
  EnvSettings env;
  std::vector<Checkout> checkouts;  ///< The source, if there is one, comes first.
  std::string workdir;
  Variables vars;
  std::optional<CallersTree> callers_tree;
  Strings shell_inputs;  ///< The names of those of the shell's variables that a build may read.

  [[nodiscard]] bool has_source() const { return !checkouts.empty() && checkouts.front().name.empty(); }
};
SWEEPD_DECLARE_JSON(Recipe);

/// The recipe with a config's own keys in place of the sweep's.
Recipe recipe_for(Recipe recipe, const Config& config);
/// A config's variables over the sweep's, with credentials hidden.
Variables shown_variables(const Recipe& recipe, const Config& config);
/// What a config sets apart from its packages and its commit, by a name to show: "DTYPE", "project".
StringMap settings_of(const Recipe& recipe, const Config& config);

/// Whether it has an `env.install`, or a checkout with a `build`.
bool has_build_commands(const Recipe& recipe);
/// False if jobs run on the host as it is, with nothing to prepare.
bool needs_building(const Recipe& recipe, const Config& config);

}  // namespace sweepd
