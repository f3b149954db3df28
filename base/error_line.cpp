#include "base/error_line.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace sweepd {
namespace {

bool is_summary(std::string_view line) {
  const bool is_pytests =
      contains_any(line, {" failed", " error", "no tests ran"}) && contains(line, " in ") &&
      (line.starts_with("==") || (!line.empty() && is_digit(line.front()) && line.ends_with('s')));
  return is_pytests || (contains(line, "make") && contains_any(line, {": *** [", ": Leaving directory"})) ||
         contains_any(
             line, {"ninja: build stopped", "failed with exit code", "could not compile", "during collection",
                    "Errors while running CTest", "--output-on-failure", "evaluation failed :(",
                    "to rerun pass", "process didn't exit successfully", "RUST_BACKTRACE",
                    "rootdir: ", "Configuring incomplete", "CMakeOutput.log", "CMakeError.log", "ld returned",
                    "compilation terminated", "waiting for other jobs"});
}

bool is_compilers_error(std::string_view line) {
  return contains_any(line, {": error: ", ": fatal error: ", ": undefined reference to "}) ||
         line.starts_with("error[") || line.starts_with("CMake Error");
}

/// Such as "KeyError: 'x'", also after pytest's "E   ".
bool is_exception(std::string_view line) {
  if (line.starts_with("E  ")) line = trim(line.substr(1));
  const std::string_view first = line.substr(0, line.find(": "));
  return !contains(first, " ") && (first.ends_with("Error") || first.ends_with("Exception"));
}

bool is_failed_check(std::string_view line) {
  return line.starts_with("E  ") || contains(line, "panicked at");
}

bool is_complaint(std::string_view line) {
  return contains_any(lowercase(line),
                      {"error", "not found", "no such file", "no rule to make", "fault", "failed"});
}

}  // namespace

std::string error_line(std::string_view output) {
  std::string last = last_line(output);
  Strings lines;
  for (const std::string& line : split(output, '\n')) {
    std::string plain = one_line(line);
    if (!plain.empty() && !is_summary(plain)) lines.push_back(std::move(plain));
  }
  if (!is_summary(last)) {
    // A program may still say a word or two as it cleans up.
    constexpr std::ptrdiff_t kLastLines = 4;
    const auto end = lines.rbegin() + std::min(kLastLines, std::ssize(lines));
    const auto raised = std::find_if(lines.rbegin(), end, is_exception);
    return raised == end || is_complaint(last) ? last : *raised;
  }
  for (const auto holds : std::array{is_compilers_error, is_exception, is_failed_check}) {
    const auto found = std::ranges::find_if(lines, holds);
    if (found == lines.end()) continue;
    // CMake and Rust give the message on the line after the place.
    if (found->ends_with(':') && std::next(found) != lines.end())
      return one_line(*found + " " + *std::next(found));
    return one_line(found->starts_with("E  ") ? found->substr(1) : *found);
  }
  const auto complaint = std::find_if(lines.rbegin(), lines.rend(), is_complaint);
  if (complaint != lines.rend()) return *complaint;
  return contains(last, "make") && !lines.empty() ? lines.back() : last;
}

}  // namespace sweepd
