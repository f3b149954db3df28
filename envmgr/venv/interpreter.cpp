#include "envmgr/venv/interpreter.hpp"

#include <algorithm>
#include <set>

#include "base/files.hpp"
#include "base/json.hpp"
#include "base/shell.hpp"
#include "base/subprocess.hpp"
#include "base/text.hpp"

namespace sweepd {
namespace {

constexpr Seconds kProbeTimeout{30};
constexpr const char* kProbeScript =
    "import os, sys; print(os.path.realpath(getattr(sys, '_base_executable', sys.executable)), "
    "'%d.%d.%d' % sys.version_info[:3], os.path.dirname(os.__file__), sep='\\n')";

/// The probe's lines; none if it fails. An interpreter that is the program itself is asked only once, but a
/// shim is asked every time, since it may stand for another tomorrow.
Strings ask_interpreter(const Cache& cache, const Path& program, const Recipe& recipe,
                        const Variables& variables) {
  const struct stat status = status_of(program).value();
  const std::string memo =
      cache.key_for({"python", program, status.st_ino, status.st_size, changed_ns(status)});
  if (const auto known = cache.recall(memo)) return known->get<Strings>();
  const CommandResult result = run_command({.argv = {program, "-I", "-S", "-c", kProbeScript},
                                            .variables = variables,
                                            .directory = recipe.sweep_dir,
                                            .capture = true,
                                            .timeout = kProbeTimeout});
  Strings lines = split(result.ok() ? result.out : "", '\n');
  if (lines.size() == 3 && lines[0] == std::filesystem::canonical(program)) cache.memorise(memo, lines);
  return lines;
}

std::optional<Interpreter> probe_interpreter(const Cache& cache, const std::optional<Path>& program,
                                             const Recipe& recipe, const Variables& variables) {
  if (!program || !find_program(program->filename(), program->parent_path().string())) return std::nullopt;
  const Strings lines = ask_interpreter(cache, *program, recipe, variables);
  const auto status = lines.size() == 3 ? status_of(lines[0]) : std::nullopt;
  if (!status) return std::nullopt;
  return Interpreter{lines[0], lines[1], formatted("{} {}", status->st_size, modified_ns(*status)),
                     is_present(Path(lines[2]) / "ensurepip")};
}

std::optional<Path> ask_uv_for_python(const std::string& version, const std::string& search_path,
                                      const Variables& variables) {
  const auto uv = find_program("uv", search_path);
  if (!uv) return std::nullopt;
  const CommandResult result = run_command(
      {.argv = {*uv, "python", "find", "--system", "--no-config", "--no-python-downloads", version},
       .variables = variables,
       .capture = true,
       .timeout = kProbeTimeout});
  return result.ok() ? std::optional(Path(trim(result.out))) : std::nullopt;
}

std::optional<Interpreter> find_version(const Cache& cache, const Recipe& recipe, const Variables& variables,
                                        const std::string& tool_path) {
  const std::string& wanted = recipe.env.python;
  const auto fits = [&](const std::optional<Interpreter>& found) {
    return found && (found->version + ".").starts_with(wanted + ".");
  };
  const std::string minor = wanted.substr(0, wanted.find('.', wanted.find('.') + 1));
  const std::string path = value_or(variables, "PATH");
  // Every match is tried, because a pyenv shim exists even for a version that is not selected.
  for (const std::string& name : {"python" + minor, std::string("python3")}) {
    for (const std::string& folder : split(path, ':')) {
      if (auto found = probe_interpreter(cache, find_program(name, folder), recipe, variables); fits(found))
        return found;
    }
  }
  auto found = probe_interpreter(cache, ask_uv_for_python(wanted, path + ":" + tool_path, variables), recipe,
                                 variables);
  return fits(found) ? found : std::nullopt;
}

Location place_or_sweep(const Location& place, const Recipe& recipe) {
  return place.file.empty() ? Location{recipe.sweep_dir} : place;
}

}  // namespace

Interpreter find_interpreter(const Cache& cache, const Recipe& recipe, const Variables& variables,
                             const std::string& tool_path) {
  const std::string wanted = recipe.env.python.empty() ? "python3" : recipe.env.python;
  const auto found =
      is_digit(wanted.front()) ? find_version(cache, recipe, variables, tool_path)
      : contains("<>=~!", wanted.substr(0, 1))
          ? probe_interpreter(
                cache, ask_uv_for_python(wanted, value_or(variables, "PATH") + ":" + tool_path, variables),
                recipe, variables)
      : wanted.starts_with('/')
          ? probe_interpreter(cache, Path(wanted), recipe, variables)
          : probe_interpreter(cache, find_program(wanted, value_or(variables, "PATH")), recipe, variables);
  if (found) return *found;
  reject(place_or_sweep(recipe.env.python_location, recipe),
         "no working Python '{}' was found; install it, give its path as 'env.python', or let conda fetch a "
         "version with 'backend: conda'",
         wanted);
}

Path find_conda(const Location& needed_by, const std::string& search_path) {
  for (const char* name : {"micromamba", "mamba", "conda"}) {
    if (const auto tool = find_program(name, search_path)) return *tool;
  }
  reject(needed_by, "a conda environment needs micromamba, mamba or conda, and none is on PATH; install one");
}

static void require_tools_of(const Cache& cache, const Recipe& recipe, const Config& config,
                             bool is_python_for_others, const Variables& variables,
                             const std::string& tool_path) {
  const std::string search_path = value_or(variables, "PATH") + ":" + tool_path;
  const bool is_conda = config.backend == Backend::kConda;
  const bool has_venv = config.backend == Backend::kVenv;
  const bool has_uv = find_program("uv", search_path).has_value();
  if (is_conda) find_conda({recipe.sweep_dir / config.file}, search_path);
  if (is_conda && !is_python_for_others && !recipe.env.python.empty() &&
      !is_digit(recipe.env.python.front())) {
    reject(recipe.env.python_location,
           "conda installs its own Python; give 'python' as a version, such as 3.11");
  }
  if (recipe.env.installer == Installer::kUv && !has_uv && (has_venv || is_conda)) {
    reject(recipe.env.installer_location, "uv is not on PATH; install it, or use 'installer: auto'");
  }
  // A project says at its commit which Python it needs, if any.
  if (!has_venv || (config.project && recipe.env.python.empty())) return;
  const Interpreter python = find_interpreter(cache, recipe, variables, tool_path);
  if (!python.has_ensurepip && (!has_uv || recipe.env.installer == Installer::kPip)) {
    reject(place_or_sweep(recipe.env.python_location, recipe),
           "{} cannot make a venv with pip in it; install python3-venv", python.path.string());
  }
}

void require_tools(const Cache& cache, const Recipe& recipe, const std::vector<Config>& configs,
                   const Variables& variables, const std::string& tool_path) {
  const bool has_venv = std::any_of(configs.begin(), configs.end(),
                                    [](const Config& config) { return config.backend == Backend::kVenv; });
  std::set<std::tuple<Backend, std::string, bool>> checked;
  for (const Config& config : configs) {
    if (checked.emplace(config.backend, config.python, config.project.has_value()).second)
      require_tools_of(cache, recipe_for(recipe, config), config, has_venv && config.python.empty(),
                       variables, tool_path);
  }
}

}  // namespace sweepd
