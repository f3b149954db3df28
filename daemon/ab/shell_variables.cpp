#include "daemon/ab/shell_variables.hpp"

#include <algorithm>

#include "base/files.hpp"
#include "base/secrets/names.hpp"
#include "base/secrets/secrets.hpp"
#include "base/shell.hpp"
#include "base/text.hpp"
#include "daemon/api/run_secrets.hpp"
#include "envmgr/environment.hpp"
#include "sweeps/spec/compile_caches.hpp"

namespace sweepd {
namespace {

bool starts_with_any(std::string_view name, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(starts, [&](std::string_view start) { return name.starts_with(start); });
}

bool gives_access(const std::string& name, const std::string& value) {
  return names_credential(name, value) || !secrets_in(Variables{{name, value}}).masks().empty() ||
         starts_with_any(name, {"SSH_", "GPG_", "KRB5", "ACTIONS_", "GIT_"}) ||
         is_one_of(name,
                   {"GITHUB_ENV", "GITHUB_OUTPUT", "GITHUB_PATH", "GITHUB_STATE", "GITHUB_STEP_SUMMARY"});
}

/// It describes the caller's own process, or what started that.
bool is_of_callers_process(const std::string& name, const std::string& value) {
  return is_one_of(name, {"_", "PWD", "OLDPWD", "SHLVL", "BASH_ENV", "ENV", "SHELLOPTS", "BASHOPTS", "CDPATH",
                          "IFS", "MAKELEVEL", "MFLAGS", "NOTIFY_SOCKET", "PYTEST_CURRENT_TEST",
                          "PYTEST_VERSION"}) ||
         starts_with_any(name, {"SWEEP_", "SWEEPD_", "SLURM", "PYTEST_XDIST_"}) ||
         (name.ends_with("MAKEFLAGS") && contains(value, "jobserver"));
}

/// It would choose another environment than the side's, or lead an installer out of that.
bool chooses_environment(const std::string& name) {
  return is_search_path(name) ||
         starts_with_any(name, {"VIRTUAL_ENV", "CONDA_PREFIX", "PIXI_", "UV_PROJECT"}) ||
         is_one_of(name,
                   {"CONDA_DEFAULT_ENV", "CONDA_SHLVL", "PYTHONHOME", "PIP_USER", "PIP_TARGET", "PIP_PREFIX",
                    "PIP_ROOT", "PIP_PYTHON", "PIP_SRC", "PIP_REQUIRE_VIRTUALENV", "UV_PYTHON",
                    "UV_SYSTEM_PYTHON", "UV_FROZEN", "UV_LOCKED", "UV_NO_SYNC", "UV_WORKING_DIR"});
}

/// Without it, each side has a folder of its own.
bool names_scratch_folder(const std::string& name) {
  static const Variables caches = compile_caches("/");
  return caches.contains(name) ||
         is_one_of(name, {"TMPDIR", "TMP", "TEMP", "PYTHONPYCACHEPREFIX", "TOX_WORK_DIR", "CRITERION_HOME"});
}

/// Other names that end so, such as LLVM_BUILD_DIR, are those of something that is built already.
std::optional<std::string> own_build_folder(const std::string& name) {
  if (is_one_of(name, {"CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR", "CARGO_BUILD_BUILD_DIR"}))
    return "target";
  if (is_one_of(name, {"BUILD_DIR", "BUILDDIR", "BUILD_FOLDER", "SKBUILD_BUILD_DIR"})) return "build";
  return std::nullopt;
}

bool has_shared_cargo_target(const Variables& caller) {
  const Path home = value_or(caller, "CARGO_HOME", value_or(caller, "HOME") + "/.cargo");
  const Strings lines = split(read_file_if_present(home / "config.toml").value_or(""), '\n');
  return std::ranges::any_of(lines,
                             [](const std::string& line) { return trim(line).starts_with("target-dir"); });
}

bool is_read_by_build_tools(const std::string& name) {
  return is_one_of(name, {"CC", "CXX", "CPP", "FC", "LD", "AR", "LIBS", "LDSHARED", "CPATH", "LIBRARY_PATH",
                          "DEBUG"}) ||
         name.ends_with("FLAGS") || name.ends_with("_INCLUDE_PATH") || name.ends_with("_ARCH_LIST") ||
         starts_with_any(
             name, {"CMAKE_", "CARGO_", "RUSTC", "RUSTUP_", "CUDA", "NVCC_", "HIPCC_", "ROCM_", "PKG_CONFIG",
                    "SKBUILD_", "SETUPTOOLS_", "MATURIN_", "CYTHON_", "CGO_", "GOAMD64", "USE_"});
}

/// Projects mention these, and they differ from one terminal or CI job to the next.
bool is_of_session(const std::string& name) {
  return is_one_of(name, {"TERM", "COLUMNS", "LINES", "DISPLAY", "BUILD_NUMBER", "BUILD_ID", "BUILD_URL"}) ||
         starts_with_any(name, {"GITHUB_", "RUNNER_", "CI_", "BUILDKITE", "TMUX"});
}

Strings files_that_builds_read(const CommandFiles& build, const CommandFiles& command) {
  if (build.words.empty())
    return {"*setup.py",    "*setup.cfg", "*pyproject.toml", "*CMakeLists.txt", "*.cmake",
            "*meson.build", "*build.rs",  "*Makefile",       "*build*.py",      "*backend*.py"};
  Strings files{".", ":(exclude).github"};
  // These cannot read a variable as they are built, and are most of a large repository.
  for (const char* kind : {"c", "cc", "cpp", "cu", "h", "hpp", "cuh", "md", "rst"})
    files.push_back(formatted(":(exclude)*.{}", kind));
  for (const std::string& path : command.paths) {
    if (command.scripts.contains(path) && !is_listed(build.paths, path))
      files.push_back(":(exclude,literal)" + path);
  }
  return files;
}

}  // namespace

Variables shell_for_sides(const Variables& caller, const CommandFiles& command, const WaysIn& ways,
                          Strings& warnings) {
  const Variables devices = visible_devices_in(caller);
  Variables shell;
  Strings shared;
  Strings withheld;
  for (const auto& [name, value] : caller) {
    // These are the inputs of a GitHub action, which may be anything.
    if (name.starts_with("INPUT_") && caller.contains("GITHUB_ACTIONS")) continue;
    if (gives_access(name, value)) {
      if (command.has_text(name)) withheld.push_back(name);
      continue;
    }
    if (!is_variable_name(name) || devices.contains(name) || is_of_callers_process(name, value) ||
        chooses_environment(name) || names_scratch_folder(name))
      continue;
    // The repository may be the home folder itself.
    const OwnValue own = name == "HOME" ? OwnValue{value} : ab_value(value, ways);
    const auto folder = own.text.starts_with('/') ? own_build_folder(name) : std::nullopt;
    shell[name] = folder ? formatted("{}/{}", kOwnCheckout, *folder) : own.text;
    if (own.has_shared_path && !folder) shared.push_back(name);
  }
  if (has_shared_cargo_target(caller))
    shell.emplace("CARGO_TARGET_DIR", formatted("{}/target", kOwnCheckout));
  if (command.mentions("tox")) shell["TOX_WORK_DIR"] = formatted("{}/.tox", kOwnCheckout);
  if (!withheld.empty())
    warnings.push_back(formatted(
        "the command does not get your {}, which may be a credential; pass it with '--set pass_env={}'",
        join_some(withheld, 5), withheld.front()));
  if (!shared.empty())
    warnings.push_back(
        formatted("your {} leads to files in your tree that git ignores, so both sides use those",
                  join_some(shared, 5)));
  return shell;
}

Strings names_that_builds_read(Workshop& workshop, const Variables& shell, const CallersPlace& place,
                               const std::string& build, const CommandFiles& files_of_build,
                               const CommandFiles& command) {
  Strings search{"grep", "--untracked", "--no-color", "--no-line-number", "--no-column", "-IhowF"};
  for (const auto& [name, value] : shell) append(search, {"-e", name});
  search.emplace_back("--");
  append(search, files_that_builds_read(files_of_build, command));
  const Strings found = split(ask_git(workshop, place.top, search).out, '\n');
  const std::set<std::string> mentioned(found.begin(), found.end());
  Strings names;
  for (const auto& [name, value] : shell) {
    if (is_read_by_build_tools(name) || contains(build, name) ||
        (mentioned.contains(name) && !is_of_session(name)))
      names.push_back(name);
  }
  return names;
}

}  // namespace sweepd
