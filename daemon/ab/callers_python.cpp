#include "daemon/ab/callers_python.hpp"

#include <climits>
#include "base/files.hpp"
#include "base/shell.hpp"
#include "base/text.hpp"
#include "daemon/api/run_secrets.hpp"
#include "envmgr/own_code/python_guard.hpp"
#include "envmgr/venv/requirement.hpp"

namespace sweepd {
namespace {

/// Those parts of a project's files that hold pytest's settings.
std::string pytest_settings(const Path& project) {
  std::string settings;
  for (const char* name : {"pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg"}) {
    bool is_pytests = false;
    for (const std::string& line : split(read_file_if_present(project / name).value_or(""), '\n')) {
      if (line.starts_with('[')) is_pytests = contains(line, "pytest");
      if (is_pytests && !trim(line).starts_with('#')) settings.append(line).append("\n");
    }
  }
  return settings;
}

/// The environment, if a word is the path of one of its programs.
std::optional<Path> environment_named_by(const std::string& word, const CallersPlace& place) {
  if (!contains(word, "bin/") || word.size() >= PATH_MAX) return std::nullopt;
  return environment_of_program((place.top / place.folder / word).lexically_normal());
}

std::optional<Path> environment_of_scripts(const CommandFiles& command, const CallersPlace& place) {
  for (const auto& [file, script] : command.scripts) {
    for (const std::string& word : script.words) {
      if (auto prefix = word.starts_with('/') ? std::nullopt : environment_named_by(word, place))
        return prefix;
    }
  }
  return std::nullopt;
}

}  // namespace

void activate_named_environment(ReadAb& request, const CallersPlace& place) {
  const CommandFiles command(request.ab.command, place);
  std::optional<Path> prefix =
      command.mentions("uv") ? environment_named_by(".venv/bin/python", place) : std::nullopt;
  if (auto of_scripts = environment_of_scripts(command, place)) prefix = std::move(of_scripts);
  std::optional<Path> first;
  for (const std::string& word : command.words) {
    const auto named = environment_named_by(replace_all(word, "$PWD/", ""), place);
    if (!named || named != first.value_or(*named)) continue;
    prefix = first = named;
    const std::string program = word.ends_with("/activate") ? "/dev/null" : Path(word).filename().string();
    for (std::string& typed : request.ab.command) typed = replace_all(typed, word, program);
  }
  if (!prefix) return;
  Variables& caller = request.environment;
  caller["PATH"] = formatted("{}/bin:{}", prefix->string(), value_or(caller, "PATH"));
  caller.erase("VIRTUAL_ENV");
  caller[is_present(*prefix / "pyvenv.cfg") ? "VIRTUAL_ENV" : "CONDA_PREFIX"] = *prefix;
  if (request.ab.env == "none" && request.ab.with.empty()) request.ab.env = "current";
}

std::string script_to_guard_python(Workshop& workshop, const ReadAb& request) {
  Variables variables = request.environment;
  if (request.ab.env == "none") variables["PATH"] = select_secrets(variables, {}).base.at("PATH");
  const auto folder = guarded_python(workshop, variables);
  return folder ? formatted("PATH={}:$PATH\n", shell_quote(folder->string())) : "";
}

std::string script_to_lend_environment(const CommandFiles& command, const CallersPlace& place,
                                       bool is_sides_own) {
  constexpr const char* kPrefix = R"sh("$(dirname "$(dirname "$(type -P python3)")")")sh";
  std::string script;
  const auto prefix = environment_of_scripts(command, place);
  if (const auto own = prefix ? place.from_top(*prefix) : std::nullopt)
    script += formatted("ln -sfnT {} \"$SWEEP_SOURCE\"/{}\n", kPrefix, shell_quote(own->string()));
  if (command.mentions("uv") && (is_sides_own || environment_named_by(".venv/bin/python", place)))
    script += formatted("export UV_NO_SYNC=1 UV_PROJECT_ENVIRONMENT={}\n", kPrefix);
  return script;
}

std::string CallersPackages::for_guard() const { return release + "\n" + join(folders, "\n"); }

CallersPackages survey_callers_packages(Workshop& workshop, const Variables& caller) {
  const auto python = find_program("python3", value_or(caller, "PATH"));
  if (!python) return {};
  const CommandResult asked =
      run_command({.argv = {*python, "-B", "-c",
                            "import sys; print('', sys.implementation.cache_tag, *sys.path, sep='\\n')"},
                   .variables = caller,
                   .directory = workshop.scratch(),
                   .capture = true});
  CallersPackages packages;
  for (const std::string& line : split(asked.out, '\n')) {
    if (line.starts_with("cpython-") || line.starts_with("pypy")) packages.release = line;
    if (!line.ends_with("-packages") || !is_folder(line)) continue;
    packages.folders.push_back(line);
    for (const auto& entry : std::filesystem::directory_iterator(line)) {
      const Strings parts = split(entry.path().stem().string(), '-');
      if (entry.path().extension() == ".dist-info" && parts.size() == 2)
        packages.versions.emplace(normalise_name(parts[0]), parts[1]);
    }
  }
  return packages;
}

Strings harness_packages(const CommandFiles& command, const Path& project) {
  if (command.mentions("asv")) return {"asv"};
  // It installs the rest itself.
  if (is_listed(command.words, "tox")) return {"tox"};
  if (!command.mentions("pytest") && !command.mentions("py.test")) return {};
  const std::string options = pytest_settings(project) + " " + join(command.words, " ");
  const bool is_codspeeds = command.mentions("--codspeed") || contains(options, "--codspeed");
  Strings packages{"pytest", is_codspeeds ? "pytest-codspeed" : "pytest-benchmark"};
  if (is_codspeeds && contains(options, "--benchmark-")) packages.emplace_back("pytest-benchmark");
  if (contains_any(options, {"--cov", "--no-cov"})) packages.emplace_back("pytest-cov");
  if (contains_any(options, {" -n", "\"-n", "--numprocesses", "--dist"}))
    packages.emplace_back("pytest-xdist");
  if (contains_any(options, {"--timeout", "\ntimeout"})) packages.emplace_back("pytest-timeout");
  if (contains(options, "asyncio_mode")) packages.emplace_back("pytest-asyncio");
  return packages;
}

}  // namespace sweepd
