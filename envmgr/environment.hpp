#pragma once

// What the daemon and the environment builder say to each other. Passwords in these are masked.

#include "base/secrets/secrets.hpp"
#include "sweeps/spec/recipe.hpp"

namespace sweepd {

struct LockedPackage {
  std::string name;  ///< Normalised.
  std::string version;
  std::string requirement;  ///< A line that installs exactly this.
  std::string content;      ///< Hashes, or a commit.
  bool is_wheel = true;
  bool is_editable = false;
};
SWEEPD_DECLARE_JSON(LockedPackage);

struct CondaPackage {
  std::string name;
  std::string version;
  std::string build;
  std::string url;
  std::string md5;
};
SWEEPD_DECLARE_JSON(CondaPackage);

enum class ProjectTool { kNone, kPip, kUv, kPixi };
constexpr auto names_of(ProjectTool /*tag*/) { return std::array{"none", "pip", "uv", "pixi"}; }

/// What a config's `project` turned out to be, at its commit.
struct LockedProject {
  ProjectTool tool = ProjectTool::kNone;
  Path root;            ///< The folder of its lock file, written as the project's path is.
  std::string content;  ///< A hash of what decides its packages, beside the commit.

  [[nodiscard]] bool has_lock_file() const { return tool == ProjectTool::kUv || tool == ProjectTool::kPixi; }
};
SWEEPD_DECLARE_JSON(LockedProject);

/// What a config resolved to.
struct Lock {
  std::string key;       ///< Of the environment, in the cache.
  std::string base_key;  ///< Of the bare venv or conda environment that it starts from.
  Path python;           ///< What a venv is made with.
  std::vector<CondaPackage> conda;
  Installer installer = Installer::kAuto;  ///< Stays auto where there is nothing to install.
  std::string installer_version;
  std::string installer_notice;  ///< Why pip stands in for uv.
  std::vector<LockedPackage> packages;
  StringMap local_files;  ///< Hashes of the wheels and folders on this host that it rests on.
  StringMap commits;      ///< By checkout; the source's name is empty.
  StringMap histories;    ///< By checkout: a hash of the tags and the depth that its commit has.
  /// Once it is built: what `env.install` and the builds changed, by name. Each is a line that installs it,
  /// or a comment.
  StringMap additions;
  LockedProject project;
  std::string image;  ///< Its name with its digest, or its file.
  std::string image_digest;

  [[nodiscard]] bool has_prefix() const { return !base_key.empty() || project.tool == ProjectTool::kPixi; }
};
SWEEPD_DECLARE_JSON(Lock);

/// What is really in a built environment.
struct EnvFacts {
  std::string python;
  std::string python_version;
  StringMap packages;
};
SWEEPD_DECLARE_JSON(EnvFacts);

/// An environment that is ready to use. Empty for a config that needs none.
struct Environment {
  std::string key;
  Path prefix;
  std::map<std::string, Path> checkouts;
  StringMap commits;
  EnvFacts facts;
  std::map<std::string, Bytes> parts;  ///< The cache items that it consists of.
  Variables variables;                 ///< That activating it sets.
  std::string prelude;                 ///< That a shell sources to enter it.
  Strings built_in_place;  ///< Files outside it that its build wrote, and another's may overwrite.
  /// Entries of PATH and its like that lead into the caller's tree, each with its counterpart here.
  StringMap redirects;
  Path python_guard;  ///< The folder of a sitecustomize.py that does the same for imports.
  std::optional<ImageEntry> image;
  Strings built_caches;  ///< As its cache item has them.
};
SWEEPD_DECLARE_JSON(Environment);

struct EnvRequest {
  Recipe recipe;
  Config config;
  // A build may depend on these two.
  std::string setup_hook;
  Variables build_variables;  ///< What the setup hooks export, and `pass_env`.
  std::string run_token;      ///< Configs of one run share their answers from an index.
  Path cache;
  Path scratch;  ///< Deleted when the run ends, with whatever a killed builder left. Empty: in the cache.
  Variables variables;           ///< For every command.
  Variables installer_settings;  ///< Indexes, proxies and certificates.
  std::string tool_path;         ///< Where else to look for uv, conda and git.
  StringMap passwords;           ///< As Vault saves them.
  Secrets secrets;               ///< Kept out of reasons.
  std::optional<Lock> lock;      ///< From earlier in the run.
  bool build = false;            ///< False: resolve, and hand over the environment only if it is cached.
  bool is_replica = false;       ///< The lock is another run's, and nothing else will do.
  bool is_alone = true;          ///< No other config is built meanwhile.
  bool is_visit = false;         ///< For `env shell`: leave what a run's jobs put in the checkouts.
};
SWEEPD_DECLARE_JSON(EnvRequest);

/// Whether a variable is for the uv or pixi of a project, or for Apptainer, alone. Elsewhere only pip's
/// settings count.
bool is_project_tool_setting(const std::string& name);
/// Whether a variable lists places that code is loaded from.
bool is_search_path(const std::string& name);
/// The sweep's variables over the submitter's installer settings.
Variables tool_variables(const EnvRequest& request);

/// For `sweepd-transfer`, since no other program loads an HTTP library. It prints a DigestReply.
struct DigestQuery {
  static constexpr auto kName = "image-digest";
  std::string image;
  std::string login;  ///< "user:password"
  bool allows_http = false;
  Variables network;
};
SWEEPD_DECLARE_JSON(DigestQuery);

struct DigestReply {
  std::string digest;
  std::string problem;
  bool may_pass = false;
};
SWEEPD_DECLARE_JSON(DigestReply);

struct EnvReply {
  std::optional<Lock> lock;
  std::optional<Environment> ready;
  std::string error;
  bool no_space = false;
  bool cache_grew = false;
  Strings warnings;
  Seconds took{0};
};
SWEEPD_DECLARE_JSON(EnvReply);

/// Which copies of uncommitted work a trim must leave, and which it removes whatever the cache's size.
struct SnapshotRule {
  Strings needed;  ///< Commits.
  double spared_after = 0;
  double dropped_before = 0;
};
SWEEPD_DECLARE_JSON(SnapshotRule);

struct Trimmed {
  Strings evicted;
  Bytes freed = 0;
  Bytes remaining = 0;
};
SWEEPD_DECLARE_JSON(Trimmed);

/// In the value of a variable, it stands for the config's checkout of the source until that is activated.
constexpr std::string_view kOwnCheckout = "\x01source\x01";

/// Within the folder of an environment. The source's name is empty.
inline Path place_of_checkout(const std::string& name) {
  return name.empty() ? "source" : Path("companions") / name;
}

/// Puts the environment first in PATH, and names it and its checkouts.
void activate(const Environment& environment, Variables& variables);
/// What a shell sources before each command: the environment's prelude, then `env.activate`.
std::string activation_script(const Environment& environment, const Recipe& recipe);
Path working_directory(const Environment& environment, const Recipe& recipe);

}  // namespace sweepd
