#include "daemon/ab/ways_in.hpp"

#include <algorithm>

#include "base/files.hpp"
#include "base/shell.hpp"
#include "base/text.hpp"
#include "daemon/ab/callers_python.hpp"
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
  for (std::size_t at = 0; at + 1 < words.size(); ++at) {
    const Path program = words[at];
    if (program.is_absolute() && program.filename().string().starts_with("python") &&
        environment_of_program(program) && (replaces_path || is_one_of(words[at + 1], {"-I", "-E"})))
      fail(Fault::kInput,
           "{} starts {} in a way that sweepd cannot keep to each side's own code; activate that "
           "environment, and "
           "call it 'python'",
           name, program.string());
  }
}

void refuse_open_ways(const CommandFiles& command, const WaysIn& ways) {
  refuse_unguarded_python("the command", command.words, false);
  for (const auto& [file, text] : command.scripts) {
    const Strings words = words_of_script(text);
    refuse_unguarded_python(file, words, true);
    for (const std::string& word : words) {
      if (!word.starts_with("PYTHONPATH=") && ab_value(word, ways).text != word)
        fail(Fault::kInput,
             "{} names '{}', which would lead both sides to your own files; make that path relative, and "
             "commit it",
             file, one_line(word, 200));
    }
  }
}

}  // namespace sweepd
