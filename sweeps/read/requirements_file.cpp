#include "sweeps/read/requirements_file.hpp"

#include <algorithm>

#include "base/files.hpp"
#include "base/shell.hpp"
#include "base/text.hpp"
#include "base/text_file.hpp"
#include "base/units.hpp"
#include "sweeps/spec/limits.hpp"

namespace sweepd {
namespace {

/// To pip, '#' starts a comment only at the start of a line or after white space.
std::string_view without_comment(std::string_view line) {
  for (std::size_t at = 0; at < line.size(); ++at) {
    if (line[at] == '#' && (at == 0 || is_space(line[at - 1]))) return trim(line.substr(0, at));
  }
  return trim(line);
}

/// The value of an option that is alone on its line, in any spelling: `-r F`, `-rF`, `--requirement=F`.
std::optional<std::string> sole_option(const Strings& words, const std::string& brief,
                                       const std::string& full) {
  if (words.size() == 2 && is_one_of(words[0], {brief, full})) return words[1];
  if (words.size() != 1) return std::nullopt;
  if (words[0].starts_with(full + "=")) return words[0].substr(full.size() + 1);
  if (words[0].starts_with(brief) && words[0] != brief) return words[0].substr(brief.size());
  return std::nullopt;
}

bool is_plain_path(const std::string& value) { return !contains_any(value, {"://", "${"}); }

}  // namespace

void RequirementsReader::add_file(const Path& file, bool is_constraint) {
  // Text pasted from a web page brings no-break spaces with it.
  const std::string text = replace_all(read_text_file(file, kMaxConfigSize), "\xC2\xA0", " ");
  size_ += text.size();
  if (size_ > kMaxConfigSize) {
    reject({file}, "the config and the files it includes pass the limit of {}", format_size(kMaxConfigSize));
  }
  open_files_.push_back(file);
  std::string logical;
  int number = 0;
  int first = 1;
  for (const std::string& line : split(text + "\n\n", '\n')) {
    ++number;
    const bool is_comment = trim(line).starts_with('#');
    if (line.ends_with('\\') && !is_comment) {
      logical.append(line, 0, line.size() - 1);
      continue;
    }
    add_line(std::exchange(logical, {}) + (is_comment ? "" : line), file, first, is_constraint);
    first = number + 1;
  }
  open_files_.pop_back();
}

void RequirementsReader::add_line(std::string line, const Path& file, int number, bool is_constraint) {
  line = std::string(without_comment(line));
  if (line.empty()) return;
  const Path folder = file.parent_path();
  const Strings words = line.starts_with('-') ? shell_split(line) : Strings();
  const auto requirements = sole_option(words, "-r", "--requirement");
  const auto nested = requirements ? requirements : sole_option(words, "-c", "--constraint");
  if (nested && is_plain_path(*nested))
    return include(resolve_path(folder, *nested), {file, number}, !requirements);

  // pip looks beside the file first, and the installer will read these lines from somewhere else.
  const auto links = sole_option(words, "-f", "--find-links");
  const Path& start = links && is_present(folder / *links) ? folder : config_.pip_directory;
  if (links && is_plain_path(*links) && is_present(start / *links)) {
    line = "--find-links \"" +
           replace_all(replace_all(resolve_path(start, *links).string(), "\\", "\\\\"), "\"", "\\\"") + "\"";
  }
  auto& lines = is_constraint ? config_.constraints : config_.requirements;
  if (lines.size() >= kMaxConfigLines)
    reject({file, number}, "the config has more lines than the limit of {}", kMaxConfigLines);
  lines.push_back({std::move(line), describe({file.lexically_proximate(sweep_dir_), number})});
}

void RequirementsReader::include(const Path& file, const Location& where, bool is_constraint) {
  if (std::find(open_files_.begin(), open_files_.end(), file) != open_files_.end()) {
    reject(where, "{} includes itself; remove this line", file.string());
  }
  if (++included_ > kMaxIncludedFiles)
    reject(where, "more files are included than the limit of {}", kMaxIncludedFiles);
  if (!is_present(file)) {
    reject(where, "cannot read {}: {}; the path starts at the folder of the file that names it",
           file.string(), errno_text(errno));
  }
  add_file(file, is_constraint);
}

}  // namespace sweepd
