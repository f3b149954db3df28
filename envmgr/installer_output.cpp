#include "envmgr/installer_output.hpp"

#include <algorithm>

#include "base/format.hpp"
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

std::string remedy_for(const std::string& cause) {
  if (contains(cause, "No module named"))
    return "its build cannot see the config's packages (build isolation); install it after them, with 'env: "
           "{install: pip install --no-build-isolation PACKAGE}'";
  if (contains(cause, "Python.h")) return "install Python's headers, as in the package python3-dev";
  if (contains_any(cause, {"CUDA_HOME", "nvcc"}))
    return "install the CUDA toolkit, and name its folder as CUDA_HOME in 'vars'";
  if (contains(cause, "Unknown compiler")) return "install a compiler, or choose a version that has a wheel";
  if (contains_any(cause, {"Rust compiler", "Cargo"}))
    return "install Rust, or choose a version that has a wheel";
  if (contains_any(cause, {"'gcc'", "'cc'", "'g++'", "'c++'", "-gcc'", "-g++'", "'cmake'", "'ninja'"}) &&
      contains(cause, "No such file"))
    return "install that tool, or choose a version that has a wheel";
  return contains_any(cause, {"Killed signal", "signal 9"})
             ? "the compiler probably ran out of memory; set MAX_JOBS in 'vars'"
             : "";
}

/// A build's own error is buried in its log, above the installer's account of it.
std::optional<std::string> build_reason(const Strings& lines) {
  const auto first_with = [&](std::initializer_list<std::string_view> parts) {
    return std::find_if(lines.begin(), lines.end(),
                        [&](const std::string& line) { return contains_any(line, parts); });
  };
  const auto end = first_with({"[end of output]"});
  if (end == lines.end() &&
      first_with({"The build backend returned an error", "BackendUnavailable"}) == lines.end())
    return std::nullopt;
  Strings log;
  for (auto line = lines.begin(); line != end && !without_decoration(*line).starts_with("hint:"); ++line) {
    if (!without_decoration(*line).empty()) log.push_back(*line);
  }
  if (log.empty()) return std::nullopt;
  // The compiler's first error, or Meson's, is the cause of the rest, and of the exception that follows.
  const auto compilers = std::find_if(log.begin(), log.end(), [](const std::string& line) {
    if (contains(line, ": ERROR: ") && contains(line, "meson.build:")) return true;
    const std::size_t at = line.find("error: ");
    return at != std::string::npos && at > 0 && contains(line.substr(0, at), ": ") &&
           !contains(line, "Error: ");
  });
  const std::string cause = without_decoration(compilers != log.end() ? *compilers : log.back());
  const std::string remedy = remedy_for(cause);
  const auto named = first_with({"Failed to build `", "Failed to download and build `"});
  const Strings quoted = named == lines.end() ? Strings() : split(*named, '`');
  return formatted("{} failed: {}{}", quoted.size() > 1 ? "the build of " + quoted[1] : "a build",
                   one_line(cause, 300), remedy.empty() ? "" : "; " + remedy);
}

/// pip puts the line that matters among several that do not.
std::optional<std::string> pip_reason(const Strings& lines) {
  const auto last_with = [&](std::string_view part) {
    return std::find_if(lines.rbegin(), lines.rend(),
                        [&](const std::string& line) { return contains(line, part); });
  };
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
  if (const auto reason = build_reason(lines)) return *reason;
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
