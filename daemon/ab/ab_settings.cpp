#include "daemon/ab/ab_settings.hpp"

#include <algorithm>
#include "base/files.hpp"
#include "base/shell.hpp"
#include "base/text.hpp"
#include "daemon/ab/callers_python.hpp"
#include "daemon/ab/job_script.hpp"
#include "daemon/ab/shell_variables.hpp"
#include "daemon/ab/ways_in.hpp"
#include "envmgr/own_code/own_code.hpp"
#include "envmgr/project/project_files.hpp"
#include "envmgr/venv/requirement.hpp"
#include "sweeps/spec/harnesses.hpp"

namespace sweepd {
namespace {

Json rounds_setting(const std::string& given) {
  const std::size_t dots = given.find("..");
  const auto least = parse_integer(given.substr(0, dots));
  const auto most = dots == std::string::npos ? least : parse_integer(given.substr(dots + 2));
  if (!least || !most || *least < 1 || *most < *least)
    fail(Fault::kInput, "--rounds is a number or a range, such as 6 or 4..20, not '{}'", one_line(given, 40));
  return *least == *most ? Json(*least) : Json{{"min", *least}, {"max", *most}};
}

/// The nearest at or above the caller's folder.
std::optional<Path> nearest_project(const CallersPlace& place) {
  for (Path folder = place.folder;; folder = folder.parent_path()) {
    const Path full = place.top / folder;
    if (is_present(full / "uv.lock") || is_present(full / "pixi.lock") || is_present(full / "setup.py") ||
        describes_project(read_file_if_present(full / "pyproject.toml").value_or("")))
      return folder.empty() ? "." : folder;
    if (folder.empty()) return std::nullopt;
  }
}

/// Jobs get a PATH without the caller's environment, so this puts it back.
void enter_current_environment(const Variables& caller, Json& settings) {
  const std::string conda = value_or(caller, "CONDA_PREFIX");
  const std::string venv = value_or(caller, "VIRTUAL_ENV");
  std::string script;
  if (!conda.empty())
    script = formatted(
        "export CONDA_PREFIX={} PATH={}/bin:$PATH\n"
        "set +e; for script in \"$CONDA_PREFIX\"/etc/conda/activate.d/*.sh; do [ -f \"$script\" ] && . "
        "\"$script\"; done; set -e\n",
        shell_quote(conda), shell_quote(conda));
  if (!venv.empty())
    script += formatted("export VIRTUAL_ENV={} PATH={}/bin:$PATH\n", shell_quote(venv), shell_quote(venv));
  if (!script.empty()) settings["env"]["activate"] = script;
}

bool installs_packages(const std::string& build) {
  return contains_any(build, {"pip install", "setup.py develop", "setup.py install", "maturin develop",
                              "uv sync", "poetry install"});
}

/// Returns whether the sides get environments of their own.
bool choose_environment(const ReadAb& request, const CallersPlace& place, Json& settings) {
  const AbOptions& ab = request.ab;
  const bool is_auto = ab.env.empty() || ab.env == "auto";
  if (ab.env == "current" && !ab.with.empty())
    fail(Fault::kInput,
         "--with would change your own environment; install the package there, or leave out --env current");
  if (ab.env == "current" && installs_packages(ab.build))
    fail(Fault::kInput,
         "with --env current, this --build would install each side over the other in your own environment; "
         "build in place, as with 'python setup.py build_ext --inplace', or use --env auto");
  const auto project = is_auto ? nearest_project(place) : std::nullopt;
  if (!project && (!ab.extras.empty() || !ab.groups.empty()))
    fail(Fault::kInput,
         "--extra and --dep-group are for --env auto, in a folder with a pyproject.toml at or above it");
  if (project)
    settings["env"]["project"] = {{"path", *project}, {"extras", ab.extras}, {"groups", ab.groups}};
  const bool has_own = project || !ab.with.empty() || (is_auto && installs_packages(ab.build));
  if (!has_own && ab.env != "none") enter_current_environment(request.environment, settings);
  // So that a new release does not build both sides again.
  settings["env"][has_own ? "refresh" : "backend"] = has_own ? "never" : "none";
  return has_own;
}

/// In the caller's own versions, unless the project has locked others.
Strings packages_to_add(const AbOptions& ab, const CommandFiles& command, const Path& project,
                        const CallersPackages& callers) {
  Strings packages = ab.with;
  if (is_present(project / "pixi.lock")) return packages;
  for (const std::string& name : harness_packages(command, project)) {
    const auto is_it = [&](const std::string& line) { return parse_requirement(line).name == name; };
    if (std::ranges::any_of(ab.with, is_it)) continue;
    const std::string version = is_present(project / "uv.lock") ? "" : value_or(callers.versions, name);
    // A version from a checkout or a distribution's own build is on no index.
    const bool is_released =
        !version.empty() && std::ranges::all_of(version, [](char c) { return is_digit(c) || c == '.'; });
    packages.push_back(is_released ? formatted("{}=={}", name, version) : name);
  }
  return packages;
}

/// The caller's own search paths, with relative entries made absolute so that they are redirected too.
void pass_search_paths(const ReadAb& request, bool has_own_environment, Json& settings) {
  for (const char* name : {"PYTHONPATH", "LD_LIBRARY_PATH", "LD_PRELOAD"}) {
    Strings entries;
    for (const std::string& entry : split(value_or(request.environment, name), ':')) {
      const bool is_path = !entry.empty() && (contains(entry, "/") || std::string_view(name) != "LD_PRELOAD");
      const std::string full = is_path ? resolve_path(request.sweep.directory, entry).string() : entry;
      // It would hide the side's own packages.
      const bool is_foreign_python =
          has_own_environment && std::string_view(name) == "PYTHONPATH" && full.ends_with("-packages");
      if (!entry.empty() && !is_foreign_python) entries.push_back(full);
    }
    if (!entries.empty()) settings["vars"][name] = join(entries, ":");
  }
}

/// So that no launch includes the build, and a bisection can use it again.
std::string build_implied_by(const Strings& command, const Path& folder) {
  if (command.size() < 2 || command[0] != "cargo" || command[1] != "bench") return "";
  Strings words;
  for (const std::string& word : command) {
    if (word == "--") break;
    words.push_back(shell_quote(word));
  }
  return formatted("cd -- {} && {} --no-run", shell_quote((Path(".") / folder).string()), join(words, " "));
}

/// A harness whose output is sent elsewhere can still be known by the command's words.
std::string script_to_expect_harness(const CommandFiles& command) {
  // A makefile's other targets may start one, so it does not count.
  Strings words = command.words;
  for (const auto& [file, script] : command.scripts) {
    if (file.ends_with("sh")) append(words, script.words);
  }
  const char* problem = problem_of_harness_in(words);
  return problem == nullptr
             ? ""
             : formatted("echo {} > \"$SWEEP_OUTPUT\"/{}\n", shell_quote(problem), kExpectedHarnessFile);
}

void add_command(Workshop& workshop, const ReadAb& request, const CallersPlace& place,
                 const CallersTree& tree, const WaysIn& ways, AbSweep& sweep) {
  const AbOptions& ab = request.ab;
  Json& settings = sweep.settings;
  const CommandFiles command(ab.command, place);
  refuse_open_ways(command, ways);
  const CommandFiles files_of_build({ab.build}, {place.top});
  refuse_open_ways(files_of_build, ways);
  sweep.named_paths = command.paths;
  sweep.shell = shell_for_sides(request.environment, command, ways, sweep.warnings);
  const bool has_own_environment = choose_environment(request, place, settings);
  if (has_own_environment || !ab.build.empty())
    sweep.shell_inputs =
        names_that_builds_read(workshop, sweep.shell, place, ab.build, files_of_build, command);
  if (!ab.build.empty()) {
    Variables read_by_build;
    for (const std::string& name : sweep.shell_inputs) read_by_build[name] = sweep.shell.at(name);
    Json& build = settings["source"]["build"];
    build = build_that_shares_nothing(build, files_of_build, command, read_by_build);
  }
  if (has_own_environment) {
    const CallersPackages callers = survey_callers_packages(workshop, request.environment);
    if (ab.env != "none") sweep.shell["SWEEPD_CALLERS_PACKAGES"] = callers.for_guard();
    const Strings packages =
        packages_to_add(ab, command, place.top / nearest_project(place).value_or("."), callers);
    for (Json& config : settings["configs"]) {
      if (!packages.empty()) config["packages"] = packages;
    }
  }
  pass_search_paths(request, has_own_environment, settings);
  const std::string script =
      (has_own_environment ? "" : script_to_guard_python(workshop, request)) +
      script_to_lend_environment(command, place, has_own_environment) + script_to_expect_harness(command) +
      links_to_own_programs(request, command.words, tree) + ab_job_script(ab.command, place.folder, ways);
  // bash would give way to its last command. The guard finds the job's variables in it after an `env -i`.
  settings["jobs"] = {{{"name", "bench"}, {"run", script + "exit\n"}, {"harnesses", true}}};
  if (const auto warmup = parse_integer(ab.warmup)) settings["jobs"][0]["warmup"] = *warmup;
  // No verdict can come of a side that fails.
  settings["keep_going"] = false;
}

/// Each side's name and ref. With more than two, the later ones are named after their refs.
std::vector<std::pair<std::string, std::string>> sides_of(const AbOptions& ab) {
  // With a second ref, `BASE...` is the merge base of the two.
  std::vector<std::pair<std::string, std::string>> sides{
      {kBaseConfig, ab.base.ends_with("...") && ab.head != kWorktree ? ab.base + ab.head : ab.base}};
  std::set<std::string> taken{kBaseConfig};
  Strings refs{ab.head};
  append(refs, ab.others);
  for (const std::string& ref : refs) {
    std::string name = ab.others.empty() ? kHeadConfig : replace_all(one_line(ref, 60), "/", "-");
    while (!taken.insert(name).second) name += "-again";
    sides.emplace_back(name, ref);
  }
  return sides;
}

/// `PATH` or `PATH@SIDE`, from the caller's folder. Without a side, it is the last.
void add_same_files(const std::string& typed, const CallersPlace& place, const std::string& last_side,
                    Json& settings) {
  const std::size_t at = typed.rfind('@');
  const std::string side = at == std::string::npos ? "" : replace_all(typed.substr(at + 1), "/", "-");
  const bool names_side = settings["configs"].contains(side);
  const auto path = place.from_top(names_side ? typed.substr(0, at) : typed);
  if (!path || path->empty())
    fail(Fault::kInput, "--same names a file or a folder within the repository, and '{}' is none",
         one_line(typed, 200));
  settings["source"]["same"][path->string()] = names_side ? side : last_side;
}

}  // namespace

AbSweep ab_sweep(Workshop& workshop, ReadAb request, const CallersPlace& place) {
  AbOptions& ab = request.ab;
  activate_named_environment(request, place);
  if (ab.build.empty()) ab.build = build_implied_by(ab.command, place.folder);
  AbSweep sweep;
  Json& settings = sweep.settings;
  settings = {
      {"source", {{"repo", place.top}}},
      {"baseline", kBaseConfig},
      {"order", "interleaved"},
      {"repeat", rounds_setting(ab.rounds.empty() ? formatted("{}..{}", kLeastRoundsOfGate, kMostRoundsOfGate)
                                                  : ab.rounds)}};
  for (const auto& [name, ref] : sides_of(ab)) {
    settings["configs"][name]["ref"] = ref;
    sweep.sides.push_back(name);
  }
  for (const std::string& typed : ab.same) add_same_files(typed, place, sweep.sides.back(), settings);
  const CallersTree tree = callers_tree_at(workshop, place.top);
  const WaysIn ways = ways_into(workshop, request, place, tree);
  if (!ab.build.empty()) settings["source"]["build"] = ab_build_script(ab.build, ways);
  if (!request.sweep.sweep.empty()) {
    if (!ab.env.empty() || !ab.extras.empty() || !ab.groups.empty())
      choose_environment(request, place, settings);
    return sweep;
  }
  if (is_present(place.top / ".gitmodules")) settings["source"]["submodules"] = true;
  if (const Strings absent = absent_submodules(workshop, place.top); !absent.empty())
    settings["source"]["skip_submodules"] = absent;
  add_command(workshop, request, place, tree, ways, sweep);
  return sweep;
}

}  // namespace sweepd
