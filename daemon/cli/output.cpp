#include "daemon/cli/output.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "base/error.hpp"
#include "base/fd.hpp"
#include "base/json.hpp"
#include "base/screen.hpp"
#include "base/shell.hpp"
#include "base/text.hpp"
#include "daemon/cli/actions_guard.hpp"

namespace sweepd {
namespace {

/// Replaces each character that would steer a terminal, but for line ends and tabs.
std::string with_steering(std::string_view text, std::string (*replacement)(std::string_view character),
                          bool keeps_paint = false) {
  std::string safe;
  std::size_t done = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if ((c >= ' ' && c <= '~') || (keeps_paint && paint_length(text.substr(at)) > 0)) continue;
    const std::size_t length =
        is_control(c) ? (c == '\n' || c == '\t' ? 0 : 1) : steering_length(text.substr(at));
    if (length == 0) continue;
    safe.append(text.substr(done, at - done)).append(replacement(text.substr(at, length)));
    done = at + length;
  }
  return safe.append(text.substr(done));
}

/// The same value, spelt so that neither the guard nor a terminal has anything to act on.
std::string inert_json(const std::string& json) {
  const std::string text = replace_all(json, "##[", "##\\u005b");
  return with_steering(text, [](std::string_view character) {
    const std::string escaped = Json(character).dump(-1, ' ', true);
    return escaped.substr(1, escaped.size() - 2);
  });
}

std::string& advised_host() {
  static std::string host;
  return host;
}

std::string with_host_in_advice(std::string_view text) {
  if (advised_host().empty()) return std::string(text);
  return replace_all(text, "'sweepctl ", formatted("'sweepctl --on {} ", advised_host()));
}

void print_safely(std::string_view text, bool keeps_paint) {
  static const bool is_terminal = isatty(STDOUT_FILENO) == 1;
  if (is_terminal) {
    print_log(with_steering(
        text, [](std::string_view /*character*/) { return std::string(" "); }, keeps_paint));
  } else {
    print_log(text);
  }
}

}  // namespace

void name_host_in_advice(const std::string& host) {
  if (shell_word(host) == host) advised_host() = host;
}

bool is_in_github_actions() {
  const char* flag = std::getenv("GITHUB_ACTIONS");
  return flag != nullptr && std::string_view(flag) == "true";
}

void print(std::string_view text) { print_safely(with_host_in_advice(text), false); }

void print_summary(std::string_view text) {
  const Screen screen = own_screen();
  print_safely(fitted(with_host_in_advice(text), screen.columns), screen.has_colour);
}

void print_log(std::string_view text) {
  static ActionsGuard guard;
  static const bool is_watched = is_in_github_actions() && !std::filesystem::is_regular_file("/dev/stdout");
  write_all(STDOUT_FILENO, is_watched ? guard.defuse(text) : text, "to stdout");
}

void print_json(const Json& value) { print_json_text(dump_json(value, 2)); }

void print_json_text(const std::string& json) { print(inert_json(json) + "\n"); }

std::string json_line(const Json& value) { return inert_json(dump_json(value)); }

void tell(const std::string& message) {
  const std::string line = one_line(with_host_in_advice(message), 4000) + "\n";
  try_write_all(STDERR_FILENO, is_in_github_actions() ? ActionsGuard().defuse(line) : line);
}

void JsonArrayPrinter::add(const Json& item) {
  text_ += (std::exchange(is_empty_, false) ? "[\n  " : ",\n  ") + json_line(item);
  if (text_.size() > 64 * kKiB) print(std::exchange(text_, {}));
}

void JsonArrayPrinter::finish() const { print(text_ + (is_empty_ ? "[]\n" : "\n]\n")); }

void tell_warnings(const Strings& warnings) {
  for (const std::string& warning : warnings) tell("warning: " + warning);
}

void append_to_step_file(const char* variable, const std::string& text) {
  const std::string path = value_or(own_variables(), variable);
  if (path.empty()) return;
  const Fd file = try_open_file(path, O_WRONLY | O_APPEND | O_CREAT);
  if (!file || !try_write_all(file.get(), text))
    tell(formatted("warning: cannot write to {}: {}", variable, errno_text(errno)));
}

}  // namespace sweepd
