#pragma once

#include <stdexcept>
#include <string>

#include "base/format.hpp"
#include "base/names.hpp"

namespace sweepd {

/// Whose problem an error is. It decides the exit status, and whether trying again can help.
enum class Fault { kFailure, kInput, kDenied, kUnreachable, kNoSpace };
constexpr auto names_of(Fault /*tag*/) {
  return std::array{"failure", "input", "denied", "unreachable", "no-space"};
}

/// The message names the thing, the cause and, where there is one, the remedy.
class Error : public std::runtime_error {
 public:
  Error(Fault fault, const std::string& message) : std::runtime_error(message), fault_(fault) {}
  [[nodiscard]] Fault fault() const { return fault_; }

 private:
  Fault fault_;
};

template <typename... Args>
[[noreturn]] void fail(Fault fault, fmt::format_string<const Args&...> pattern, const Args&... args) {
  throw Error(fault, formatted(pattern, args...));
}

/// A place in something a user wrote. `line` counts from 1; 0 means the whole file, or a flag.
struct Location {
  std::string file;
  int line = 0;
};
std::string describe(const Location& where);

template <typename... Args>
[[noreturn]] void reject(const Location& where, fmt::format_string<const Args&...> pattern,
                         const Args&... args) {
  throw Error(Fault::kInput, describe(where) + ": " + formatted(pattern, args...));
}

/// Throws "cannot <action> <subject>: <errno's text>".
[[noreturn]] void fail_errno(std::string_view action, const std::string& subject);
std::string errno_text(int number);

Fault fault_of(const std::exception& error);

constexpr int exit_status_for(Fault fault) {
  if (fault == Fault::kInput) return 2;
  return fault == Fault::kDenied || fault == Fault::kUnreachable ? 4 : 1;
}

}  // namespace sweepd
