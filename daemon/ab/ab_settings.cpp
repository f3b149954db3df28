#include "daemon/ab/ab_settings.hpp"

#include "base/files.hpp"
#include "base/shell.hpp"
#include "base/text.hpp"
#include "daemon/ab/job_script.hpp"
#include "envmgr/git/git_command.hpp"
#include "envmgr/installer_output.hpp"
#include "envmgr/own_code/own_code.hpp"
#include "envmgr/project/project_files.hpp"

namespace sweepd {
namespace {

CommandResult ask_git(Workshop& workshop, const Path& folder, const Strings& arguments) {
  const Checkout nowhere{.location = {"ab"}};
  return Git(workshop, nowhere).run_quietly(folder, arguments);
}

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

/// Returns whether the sides get environments of their own.
bool choose_environment(const ReadAb& request, const CallersPlace& place, Json& settings) {
  const AbOptions& ab = request.ab;
  if (ab.env == "current") {
    if (!ab.with.empty())
      fail(Fault::kInput,
           "--with would change your own environment; install the package there, or leave out --env current");
    if (contains_any(ab.build, {"pip install", "setup.py develop", "setup.py install", "maturin develop",
                                "uv sync", "poetry install"}))
      fail(Fault::kInput,
           "with --env current, this --build would install each side over the other in your own environment; "
           "build in place, as with 'python setup.py build_ext --inplace', or use --env auto");
    enter_current_environment(request.environment, settings);
  }
  const auto project = ab.env.empty() || ab.env == "auto" ? nearest_project(place) : std::nullopt;
  if (project) settings["env"]["project"] = *project;
  const bool has_own = project || !ab.with.empty();
  // So that a new release does not build both sides again.
  settings["env"][has_own ? "refresh" : "backend"] = has_own ? "never" : "none";
  return has_own;
}

/// A project seldom depends on its own test runner, and the one on PATH belongs to another Python.
Strings test_runner_for(const AbOptions& ab, const Path& project) {
  if (!runs_pytest(ab.command) || is_present(project / "pixi.lock")) return {};
  Strings missing{"pytest", "pytest-benchmark"};
  std::erase_if(missing, [&](const std::string& name) {
    return std::any_of(ab.with.begin(), ab.with.end(), [&](const std::string& line) {
      return line.substr(0, line.find_first_of("=<>~![ @")) == name;
    });
  });
  return missing;
}

/// The caller's own search paths, with relative entries made absolute so that they are redirected too.
void pass_search_paths(const ReadAb& request, const CallersTree& tree, bool has_own_environment,
                       Json& settings) {
  for (const char* name : {"PYTHONPATH", "LD_LIBRARY_PATH", "LD_PRELOAD"}) {
    Strings entries;
    for (const std::string& entry : split(value_or(request.environment, name), ':')) {
      const bool is_path = !entry.empty() && (contains(entry, "/") || std::string_view(name) != "LD_PRELOAD");
      const std::string full = is_path ? resolve_path(request.sweep.directory, entry).string() : entry;
      const bool is_foreign_python =
          has_own_environment && std::string_view(name) == "PYTHONPATH" && !place_in(tree, full);
      if (!entry.empty() && !is_foreign_python) entries.push_back(full);
    }
    if (!entries.empty()) settings["vars"][name] = join(entries, ":");
  }
}

void warn_of_dropped_variables(const ReadAb& request, Strings& warnings) {
  Strings names;
  for (const auto& [name, value] : request.environment) {
    const bool is_tuning =
        is_one_of(name.substr(0, name.find('_')),
                  {"OMP", "MKL", "OPENBLAS", "NCCL", "VLLM", "TRITON", "TORCHINDUCTOR", "TORCHDYNAMO",
                   "PYTORCH", "XLA", "CFLAGS", "CXXFLAGS", "CC", "CXX", "RUSTFLAGS"});
    const auto sets_it = [&, &name = name](const std::string& given) {
      return given.starts_with(name + "=");
    };
    if (is_tuning && std::none_of(request.sweep.vars.begin(), request.sweep.vars.end(), sets_it))
      names.push_back(name);
  }
  if (!names.empty())
    warnings.push_back(formatted(
        "the build and the command do not get your {}; pass one with --var NAME=VALUE", join_some(names, 5)));
}

/// A link on PATH may lead to a program in the tree. Each side gets a link to its own, ahead of that one.
std::string links_to_own_programs(const ReadAb& request, const CallersTree& tree) {
  const Strings& command = request.ab.command;
  const Strings words = command.size() == 1 ? shell_split(replace_all(command.front(), ";", " ")) : command;
  std::string script;
  for (const std::string& word : words) {
    const auto program =
        contains(word, "/") ? std::nullopt : find_program(word, value_or(request.environment, "PATH"));
    if (const auto own =
            program && !place_in(tree, program->parent_path()) ? place_in(tree, *program) : std::nullopt)
      script += formatted("ln -sf \"$SWEEP_SOURCE\"/{} \"$TMPDIR\"/links/{}\n", shell_quote(own->string()),
                          shell_quote(word));
  }
  return script.empty() ? "" : "mkdir -p \"$TMPDIR/links\"; PATH=$TMPDIR/links:$PATH\n" + script;
}

StringMap spellings_of_tops(const ReadAb& request, const CallersPlace& place, const CallersTree& tree) {
  Strings tops = tree.folders;
  // The shell knows the tree by the links that led into it.
  const std::string logical = value_or(request.environment, "PWD");
  if (const std::string below = place.folder.empty() ? "" : "/" + place.folder.string();
      logical.size() > below.size() && logical.ends_with(below))
    tops.push_back(logical.substr(0, logical.size() - below.size()));
  StringMap spellings;
  for (const std::string& top : tops) {
    spellings[top] = top;
    const auto in_home = path_below(value_or(request.environment, "HOME"), top);
    if (!in_home || in_home->empty()) continue;
    for (const char* home : {"~", "$HOME", "${HOME}", "\"$HOME\""})
      spellings[formatted("{}/{}", home, in_home->string())] = top;
  }
  return spellings;
}

WaysIn ways_into(Workshop& workshop, const ReadAb& request, const CallersPlace& place,
                 const CallersTree& tree) {
  const auto place_of = [&](const Path& path, bool is_program) -> std::optional<OwnPlace> {
    const auto own = place_in(tree, path);
    if (!own) return std::nullopt;
    const auto status = status_of(path);
    const bool is_code = is_program || own->empty() ||
                         (status && S_ISREG(status->st_mode) && (status->st_mode & S_IXUSR) != 0) ||
                         is_one_of(path.extension().string(), {".py", ".so"}) ||
                         own->begin()->string().starts_with("build");
    return OwnPlace{*own,
                    !is_code && ask_git(workshop, place.top, {"check-ignore", "--quiet", "--", *own}).ok()};
  };
  return {spellings_of_tops(request, place, tree), place_of};
}

void add_command(const ReadAb& request, const CallersPlace& place, const CallersTree& tree,
                 const WaysIn& ways, Json& settings, Strings& warnings) {
  const bool has_own_environment = choose_environment(request, place, settings);
  if (has_own_environment) {
    Strings packages = test_runner_for(request.ab, place.top / settings["env"].value("project", "."));
    append(packages, request.ab.with);
    for (Json& config : settings["configs"]) {
      if (!packages.empty()) config["packages"] = packages;
    }
  }
  pass_search_paths(request, tree, has_own_environment, settings);
  warn_of_dropped_variables(request, warnings);
  const std::string script =
      links_to_own_programs(request, tree) + ab_job_script(request.ab.command, place.folder, ways);
  settings["jobs"] = {{{"name", "bench"}, {"run", script}}};
  if (const auto warmup = parse_integer(request.ab.warmup)) settings["jobs"][0]["warmup"] = *warmup;
  // No verdict can come of a side that fails.
  settings["keep_going"] = false;
}

}  // namespace

CallersPlace find_callers_place(Workshop& workshop, const Path& directory) {
  const CommandResult found = ask_git(workshop, directory, {"rev-parse", "--show-toplevel"});
  if (!found.ok() || found.out.empty())
    fail(Fault::kInput,
         "ab compares two versions of a git repository, and {} is not inside one (git: {}); change to a "
         "folder that is",
         directory.string(), installer_reason(found.messages));
  const Path top = found.out.substr(0, found.out.size() - 1);
  return {top, path_below(top, std::filesystem::canonical(directory)).value_or("")};
}

Json ab_settings(Workshop& workshop, const ReadAb& request, const CallersPlace& place, Strings& warnings) {
  const AbOptions& ab = request.ab;
  // With a second ref, `BASE...` is the merge base of the two.
  const std::string base = ab.base.ends_with("...") && ab.head != kWorktree ? ab.base + ab.head : ab.base;
  Json settings{
      {"source", {{"repo", place.top}}},
      {"configs", {{kBaseConfig, {{"ref", base}}}, {kHeadConfig, {{"ref", ab.head}}}}},
      {"baseline", kBaseConfig},
      {"order", "interleaved"},
      {"repeat", rounds_setting(ab.rounds.empty() ? formatted("{}..{}", kLeastRoundsOfGate, kMostRoundsOfGate)
                                                  : ab.rounds)}};
  const CallersTree tree = callers_tree_at(workshop, place.top);
  const WaysIn ways = ways_into(workshop, request, place, tree);
  if (!ab.build.empty()) settings["source"]["build"] = ab_build_script(ab.build, ways);
  if (request.sweep.sweep.empty()) {
    if (is_present(place.top / ".gitmodules")) settings["source"]["submodules"] = true;
    add_command(request, place, tree, ways, settings, warnings);
  } else if (!ab.env.empty()) {
    choose_environment(request, place, settings);
  }
  return settings;
}

}  // namespace sweepd
