#include "daemon/ab/command_files.hpp"

#include <algorithm>

#include "base/files.hpp"
#include "base/shell.hpp"
#include "base/text.hpp"
#include "base/units.hpp"

namespace sweepd {
namespace {

constexpr Bytes kLargestScript = kMiB;

std::optional<std::string> text_of_script(const Path& file) {
  const auto status = status_of(file);
  if (!status || !S_ISREG(status->st_mode) || static_cast<Bytes>(status->st_size) > kLargestScript)
    return std::nullopt;
  std::string text = read_file(file);
  const bool is_script =
      is_one_of(file.extension().string(), {".sh", ".bash", ".mk"}) ||
      is_one_of(file.filename().string(), {"Makefile", "makefile", "GNUmakefile", "tox.ini"}) ||
      (text.starts_with("#!") && contains(text.substr(0, text.find('\n')), "sh"));
  return is_script ? std::optional(std::move(text)) : std::nullopt;
}

}  // namespace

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

CommandFiles::CommandFiles(const Strings& command, const CallersPlace& place)
    : words(command.size() == 1 ? words_of_script(command.front()) : command) {
  for (const std::string& word : words) {
    if (!word.empty() && !word.starts_with('-') && !contains(word.substr(0, word.find("::")), "="))
      add_path(word.substr(0, word.find("::")), place);
  }
  add_implied_paths(place);
  Strings all = words;
  for (const auto& [path, text] : scripts) append(all, words_of_script(text));
  for (const std::string& word : all) mentioned_.insert(Path(word.substr(0, word.find('='))).filename());
}

bool CommandFiles::mentions(std::string_view word) const { return mentioned_.contains(std::string(word)); }

void CommandFiles::add_path(const Path& typed, const CallersPlace& place) {
  constexpr std::size_t kLongestPath = 250;
  const auto path = typed.native().size() > kLongestPath ? std::nullopt : place.from_top(typed);
  if (!path || path->empty() || is_listed(paths, path->string())) return;
  // Any other folder is more likely the code under test.
  if (is_folder(place.top / *path) && !contains_any(lowercase(path->string()), {"bench", "test", "perf"}))
    return;
  paths.push_back(*path);
  if (auto text = text_of_script(place.top / *path)) scripts[*path] = std::move(*text);
}

void CommandFiles::add_implied_paths(const CallersPlace& place) {
  for (std::size_t at = 0; at < words.size(); ++at) {
    const std::string next = at + 1 < words.size() ? words[at + 1] : "";
    if (words[at] == "-m") add_path(replace_all(next, ".", "/") + ".py", place);
    if (words[at] == "--bench") add_path(formatted("benches/{}.rs", next), place);
    if (words[at] == "asv") add_path("benchmarks", place);
  }
  // These say how to build too, so a change of them is no change of the benchmark.
  for (const auto& [tool, file] : {std::pair{"make", "Makefile"}, {"tox", "tox.ini"}}) {
    auto text = is_listed(words, tool) ? text_of_script(place.top / place.folder / file) : std::nullopt;
    if (text) scripts[place.folder / file] = std::move(*text);
  }
}

}  // namespace sweepd
