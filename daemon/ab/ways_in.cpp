#include "daemon/ab/ways_in.hpp"

#include <algorithm>

#include "base/files.hpp"
#include "base/shell.hpp"
#include "base/text.hpp"
#include "envmgr/own_code/own_code.hpp"

namespace sweepd {

std::string links_to_own_programs(const ReadAb& request, const Strings& words, const CallersTree& tree) {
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

static StringMap spellings_of_tops(const ReadAb& request, const CallersPlace& place,
                                   const CallersTree& tree) {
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
  // With --on, the command was typed for the laptop. This host may have an old copy at the same path.
  for (const auto& [typed, copy] : request.sweep.moved) {
    if (copy != place.top) continue;
    spellings[typed] = copy;
    for (const char* home : {"$HOME", "${HOME}", "\"$HOME\""}) {
      if (typed.starts_with("~/")) spellings[home + typed.substr(1)] = copy;
    }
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

/// A Python that is named by its path gets the guard only through PYTHONPATH.
static void refuse_unguarded_python(const std::string& name, const Strings& words, bool may_replace_path) {
  const bool replaces_path =
      may_replace_path && std::ranges::any_of(words, [](const std::string& word) {
        return word == "PYTHONPATH" ||
               (word.starts_with("PYTHONPATH=") && !contains_any(word, {"$PYTHONPATH", "{PYTHONPATH"}));
      });
  const bool isolates = replaces_path || is_listed(words, "-I") || is_listed(words, "-E");
  for (const std::string& word : words) {
    const Path program = word;
    if (program.is_absolute() && isolates &&
        (program.filename().string().starts_with("python") || program.filename() == "activate") &&
        environment_of_program(program))
      fail(Fault::kInput,
           "{} starts {} in a way that sweepd cannot keep to each side's own code; activate that "
           "environment, and "
           "call it 'python'",
           name, program.string());
  }
}

/// Those in a command and its scripts, also after `=` or a flag. What is appended to is a log, and is left
/// out.
static std::set<std::string> absolute_paths_in(const CommandFiles& files, const std::string& typed) {
  std::string text = typed;
  Strings words = files.words;
  for (const auto& [file, script] : files.scripts) {
    text += script.text;
    append(words, script.words);
  }
  std::set<std::string> paths;
  for (const std::string& word : words) {
    const std::string start = word.substr(0, word.find('/'));
    const bool is_flag = start.size() == 2 && start.starts_with('-');
    const bool is_absolute = start != word && (start.empty() || start.ends_with('=') || is_flag);
    if (is_absolute && !contains_any(text, {">> " + word, ">>" + word}))
      paths.insert(word.substr(start.size()));
  }
  return paths;
}

/// The places outside a checkout from which the command may run what the build has made, as words of a
/// script.
static Strings shared_places(const CommandFiles& build, const std::string& typed, const CommandFiles& command,
                             const Variables& read_by_build) {
  const std::set<std::string> built = absolute_paths_in(build, typed);
  Strings places;
  for (const std::string& used : absolute_paths_in(command, "")) {
    const bool is_everyones =
        is_one_of(used, {"/", "/tmp", "/tmp/"}) || is_within(used, "/proc") || is_within(used, "/sys");
    if (!is_everyones &&
        std::ranges::any_of(built, [&](const std::string& path) { return is_within(used, path); }))
      places.push_back(shell_quote(used));
  }
  for (const auto& [name, value] : read_by_build) {
    const bool is_of_a_tool = contains_any(name, {"HOME", "CACHE", "PATH", "LOG", "XDG_", "RUNNER_"});
    if (value.starts_with('/') && value != "/tmp" && !is_of_a_tool)
      places.push_back(formatted(R"("${}"/)", name));
  }
  std::erase_if(places, [](const std::string& place) { return place.starts_with("'/dev/"); });
  return places;
}

std::string build_that_shares_nothing(const std::string& build, const CommandFiles& files_of_build,
                                      const CommandFiles& command, const Variables& read_by_build) {
  const Strings places = shared_places(files_of_build, build, command, read_by_build);
  if (places.empty()) return build;
  return formatted(
      "sweepd_start=$(mktemp); sleep 0.02\n(\n{}\n)\n"
      "sweepd_shared=$(find -H {} -maxdepth 4 -path \"${{SWEEP_SOURCE%/cache/*}}\" -prune -o -type f -cnewer "
      "\"$sweepd_start\" -print -quit 2>/dev/null || true)\n"
      "rm \"$sweepd_start\"\n"
      "[ -z \"$sweepd_shared\" ] || {{ echo \"it wrote $sweepd_shared, which the sides would share; build "
      "into a relative path\"; exit 1; }}\n",
      build, join(places, " "));
}

void refuse_open_ways(const CommandFiles& command, const WaysIn& ways) {
  refuse_unguarded_python("the command", command.words, false);
  for (const auto& [file, text] : command.python_files) {
    if (!contains_any(text, {"env=", "-I", "-E"})) continue;
    for (const std::string& quoted : split(replace_all(text, "'", "\""), '"')) {
      if (quoted.starts_with('/') && !contains(quoted, "\n"))
        refuse_unguarded_python(file, {quoted, "-I"}, false);
    }
  }
  for (const auto& [file, script] : command.scripts) {
    refuse_unguarded_python(file, script.words, true);
    for (const std::string& word : script.words) {
      if (!word.starts_with("PYTHONPATH=") && ab_value(word, ways).text != word)
        fail(Fault::kInput,
             "{} names '{}', which would lead both sides to your own files; make that path relative, and "
             "commit it",
             file, one_line(word, 200));
    }
  }
}

}  // namespace sweepd
