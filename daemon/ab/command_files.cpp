#include "daemon/ab/command_files.hpp"

#include <algorithm>

#include <glob.h>
#include "base/files.hpp"
#include "base/shell.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "envmgr/own_code/own_code.hpp"

namespace sweepd {
namespace {

constexpr Bytes kLargestScript = kMiB;
constexpr std::size_t kLongestPath = 250;

/// Empty for what is no small file.
std::string text_of(const Path& file) {
  const auto status = status_of(file);
  return status && S_ISREG(status->st_mode) && static_cast<Bytes>(status->st_size) <= kLargestScript
             ? read_file(file)
             : "";
}

Strings matches_of(const Path& pattern) {
  glob_t found{};
  Strings paths;
  // NOLINTNEXTLINE(concurrency-mt-unsafe): a worker has one thread.
  if (glob(pattern.c_str(), 0, nullptr, &found) == 0)
    paths.assign(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  return paths;
}

std::string asv_benchmark_folder(const Path& folder) {
  for (const std::string& line : split(text_of(folder / "asv.conf.json"), '\n')) {
    const Strings parts = split(line.substr(0, line.find("//")), '"');
    const auto key = std::ranges::find(parts, "benchmark_dir");
    if (parts.end() - key > 2) return key[2];
  }
  return "benchmarks";
}

/// Cut at its operators too.
Strings words_of_script(std::string script) {
  std::ranges::replace_if(
      script,
      [](char c) {
        return contains(";|&<>()`", {&c, 1});
      },
      ' ');
  Strings words;
  // Line by line, so that an apostrophe in a comment does not quote the rest.
  for (const std::string& line : split(script, '\n')) {
    if (!trim(line).starts_with('#')) append(words, shell_split(line));
  }
  return words;
}

std::optional<NamedScript> script_in(const Path& file) {
  const std::string text = text_of(file);
  if (text.empty()) return std::nullopt;
  const bool is_script =
      is_one_of(file.extension().string(), {".sh", ".bash", ".mk"}) ||
      is_one_of(file.filename().string(), {"Makefile", "makefile", "GNUmakefile", "tox.ini"}) ||
      (text.starts_with("#!") && contains(text.substr(0, text.find('\n')), "sh"));
  return is_script ? std::optional(NamedScript{text, words_of_script(text)}) : std::nullopt;
}

}  // namespace

std::optional<Path> environment_of_program(const Path& program) {
  const Path prefix = program.parent_path().parent_path();
  const bool is_in_one =
      program.parent_path().filename() == "bin" && is_present(program) && is_environment(prefix);
  return is_in_one ? std::optional(prefix) : std::nullopt;
}

CommandFiles::CommandFiles(const Strings& command, const CallersPlace& place)
    : words(command.size() == 1 ? words_of_script(command.front()) : command) {
  for (const std::string& word : words) {
    if (!word.empty() && !word.starts_with('-') && !contains(word.substr(0, word.find("::")), "="))
      add_path(word.substr(0, word.find("::")), place);
    if (command.size() > 1 || !contains(word, "*")) continue;
    for (const std::string& match : matches_of(place.top / place.folder / word)) add_path(match, place);
  }
  add_implied_paths(place);
  add_inner_scripts(place);
  Strings all = words;
  for (const auto& [path, script] : scripts) append(all, script.words);
  for (const std::string& word : all) mentioned_.insert(Path(word.substr(0, word.find('='))).filename());
}

bool CommandFiles::mentions(std::string_view word) const { return mentioned_.contains(std::string(word)); }

bool CommandFiles::has_text(std::string_view text) const {
  const auto script_holds = [&](const auto& file) { return contains(file.second.text, text); };
  const auto python_holds = [&](const auto& file) { return contains(file.second, text); };
  return contains(join(words, " "), text) || std::ranges::any_of(scripts, script_holds) ||
         std::ranges::any_of(python_files, python_holds);
}

void CommandFiles::add_path(const Path& typed, const CallersPlace& place) {
  const auto path = typed.native().size() > kLongestPath ? std::nullopt : place.from_top(typed);
  if (!path || path->empty() || is_listed(paths, path->string()) || environment_of_program(place.top / *path))
    return;
  // Any other folder is more likely the code under test.
  if (is_folder(place.top / *path) && !contains_any(lowercase(path->string()), {"bench", "test", "perf"}))
    return;
  paths.push_back(*path);
  if (auto script = script_in(place.top / *path)) scripts[*path] = std::move(*script);
  if (path->extension() == ".py") python_files[*path] = text_of(place.top / *path);
}

void CommandFiles::add_inner_scripts(const CallersPlace& place) {
  constexpr std::size_t kMostScripts = 50;
  Strings left;
  for (const auto& [path, script] : scripts) left.push_back(path);
  while (!left.empty() && scripts.size() < kMostScripts) {
    const Path outer = left.back();
    left.pop_back();
    for (const std::string& word : scripts.at(outer).words) {
      if (word.size() > kLongestPath) continue;
      // The second is for a path that starts at the script's own folder, however it finds that.
      for (const Path& typed : {Path(word), place.top / outer.parent_path() / Path(word).filename()}) {
        const auto path = place.from_top(typed);
        if (!path || scripts.contains(*path) || environment_of_program(place.top / *path)) continue;
        auto script = script_in(place.top / *path);
        if (!script) continue;
        scripts[*path] = std::move(*script);
        left.push_back(*path);
      }
    }
  }
}

void CommandFiles::add_implied_paths(const CallersPlace& place) {
  for (std::size_t at = 0; at < words.size(); ++at) {
    const std::string next = at + 1 < words.size() ? words[at + 1] : "";
    if (is_one_of(words[at], {"-m", "--pyargs"})) add_path(replace_all(next, ".", "/") + ".py", place);
    if (words[at] == "--bench") add_path(formatted("benches/{}.rs", next), place);
    const auto of_asv =
        words[at] == "asv" ? place.from_top(asv_benchmark_folder(place.top / place.folder)) : std::nullopt;
    if (of_asv && !of_asv->empty()) paths.push_back(*of_asv);
  }
  const bool names_any =
      std::ranges::any_of(paths, [&](const std::string& path) { return is_present(place.top / path); });
  if (is_listed(words, "pytest") && !names_any) add_path("benchmarks", place);
  // These say how to build too, so a change of them is no change of the benchmark.
  for (const auto& [tool, file] : {std::pair{"make", "Makefile"}, {"tox", "tox.ini"}}) {
    auto script = is_listed(words, tool) ? script_in(place.top / place.folder / file) : std::nullopt;
    if (script) scripts[place.folder / file] = std::move(*script);
  }
}

}  // namespace sweepd
