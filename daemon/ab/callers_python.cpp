#include "daemon/ab/callers_python.hpp"

#include "base/files.hpp"
#include "base/shell.hpp"
#include "base/text.hpp"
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

}  // namespace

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

std::optional<Path> environment_of_program(const Path& program) {
  const Path prefix = program.parent_path().parent_path();
  const bool is_in_one = program.parent_path().filename() == "bin" && is_present(program) &&
                         (is_present(prefix / "pyvenv.cfg") || is_folder(prefix / "conda-meta"));
  return is_in_one ? std::optional(prefix) : std::nullopt;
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
