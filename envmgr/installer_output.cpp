#include "envmgr/installer_output.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace sweepd {
namespace {

bool starts_an_error(const std::string& line) {
  const std::string lower = lowercase(line);
  const std::string first_word = line.substr(0, line.find_first_of(" :"));
  return lower.starts_with("error") || lower.starts_with("fatal:") || lower.starts_with("critical") ||
         line.starts_with("\u00d7") || first_word.ends_with("Error");
}

std::string without_decoration(std::string line) {
  for (const char* mark : {"\u00d7", "\u2570", "\u251c", "\u2514", "\u2502", "\u2500", "\u25b6", "libmamba"})
    line = replace_all(line, mark, "");
  Strings words = split_words(one_line(line));
  if (!words.empty() && is_one_of(lowercase(words[0]), {"error:", "error", "fatal:", "critical"}))
    words.erase(words.begin());
  return join(words, " ");
}

/// pip puts the line that matters among several that do not.
std::optional<std::string> pip_reason(const Strings& lines) {
  const auto last_with = [&](std::string_view part) {
    return std::find_if(lines.rbegin(), lines.rend(),
                        [&](const std::string& line) { return contains(line, part); });
  };
  if (const auto end = last_with("[end of output]"); end != lines.rend() && std::next(end) != lines.rend()) {
    return "a build failed: " + *std::next(end);
  }
  if (const auto crash = last_with("ERROR: Exception:"); crash != lines.rend()) return lines.back();
  for (const char* part : {"ERROR: No matching distribution", "ERROR: Cannot install"}) {
    if (const auto line = last_with(part); line != lines.rend()) return without_decoration(*line);
  }
  return std::nullopt;
}

}  // namespace

Trouble classify_trouble(std::string_view output) {
  const std::string text = lowercase(output);
  if (contains_any(text, {"no space left on device", "disk quota exceeded"})) return Trouble::kNoSpace;
  if (contains_any(text, {"connection refused",
                          "connection reset",
                          "connection broken",
                          "connection aborted",
                          "connection closed",
                          "timed out",
                          "timeout was reached",
                          "name resolution",
                          "name or service not known",
                          "could not resolve host",
                          "dns error",
                          "network is unreachable",
                          "error sending request",
                          "request failed after",
                          "incompleteread",
                          "incomplete-download",
                          "error decoding response body",
                          "error responses",
                          "server error",
                          "http error 5",
                          "too many requests",
                          "condahttperror",
                          "couldn't connect",
                          "could not connect",
                          "failed to connect",
                          "early eof"})) {
    return Trouble::kNetwork;
  }
  if (contains_any(text, {"no solution found", "resolutionimpossible", "invalid requirement",
                          "could not solve", "nothing provides", "packagesnotfound", "unsatisfiable",
                          "does not exist (perhaps", "subprocess-exited-with-error",
                          "build backend returned an error", "no such option", "hashes are required"})) {
    return Trouble::kRefusal;
  }
  return Trouble::kUnclear;
}

std::string installer_reason(std::string_view output) {
  Strings lines;
  for (const std::string& line : split(output, '\n')) {
    if (!trim(line).empty()) lines.push_back(one_line(line, 2000));
  }
  if (lines.empty()) return "it gave no reason";
  if (const auto reason = pip_reason(lines)) return one_line(*reason);
  auto line = std::find_if(lines.begin(), lines.end(), starts_an_error);
  if (line == lines.end()) return one_line(lines.back());
  Strings parts;
  for (; line != lines.end() && !line->starts_with("hint:") && !line->starts_with("[notice]"); ++line) {
    parts.push_back(without_decoration(*line));
  }
  return one_line(join(parts, " "));
}

}  // namespace sweepd
