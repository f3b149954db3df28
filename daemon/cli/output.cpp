#include "daemon/cli/output.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include "base/fd.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "daemon/cli/actions_guard.hpp"

namespace sweepd {
namespace {

/// The same value, spelt so that the guard has nothing to change.
std::string inert_json(const Json& value, int indent) {
  return replace_all(dump_json(value, indent), "##[", "##\\u005b");
}

std::size_t width_of(std::string_view text) {
  return static_cast<std::size_t>(
      std::count_if(text.begin(), text.end(), [](char c) { return (c & 0xC0) != 0x80; }));
}

}  // namespace

bool is_in_github_actions() {
  const char* flag = std::getenv("GITHUB_ACTIONS");
  return flag != nullptr && std::string_view(flag) == "true";
}

void print(std::string_view text) {
  static ActionsGuard guard;
  static const bool is_watched = is_in_github_actions() && !std::filesystem::is_regular_file("/dev/stdout");
  write_all(STDOUT_FILENO, is_watched ? guard.defuse(text) : text, "to stdout");
}

void print_json(const Json& value) { print(inert_json(value, 2) + "\n"); }

void tell(const std::string& message) {
  const std::string line = one_line(message, 4000) + "\n";
  try_write_all(STDERR_FILENO, is_in_github_actions() ? ActionsGuard().defuse(line) : line);
}

void Table::add(Strings cells) {
  for (std::string& cell : cells) cell = cell.empty() ? "-" : one_line(cell, 600);
  rows_.push_back(std::move(cells));
}

std::string Table::text() const {
  std::vector<std::size_t> widths(rows_.front().size());
  for (const Strings& row : rows_) {
    for (std::size_t column = 0; column < row.size(); ++column)
      widths[column] = std::max(widths[column], width_of(row[column]));
  }
  std::string text;
  for (const Strings& row : rows_) {
    for (std::size_t column = 0; column + 1 < row.size(); ++column)
      text.append(row[column]).append(widths[column] - width_of(row[column]) + 2, ' ');
    text.append(row.back()).append("\n");
  }
  return text;
}

std::string Table::markdown() const {
  std::string text;
  for (const Strings& row : rows_) {
    for (const std::string& cell : row) text += "| " + markdown_text(cell) + " ";
    text += "|\n";
    if (&row == rows_.data()) text += "|" + join(Strings(row.size(), "---"), "|") + "|\n";
  }
  return text;
}

std::string Table::text_within(std::optional<std::size_t> columns) const {
  const Strings lines = split(text(), '\n');
  if (!columns || std::all_of(lines.begin(), lines.end(),
                              [&](const std::string& line) { return width_of(line) <= *columns; }))
    return text();
  Table narrow = *this;
  std::string notes;
  for (Strings& row : narrow.rows_) {
    if (&row != narrow.rows_.data() && row.back() != "-")
      notes += formatted("\n{}: {}", row.front(), row.back());
    row.pop_back();
  }
  return narrow.text() + notes + (notes.empty() ? "" : "\n");
}

std::optional<std::size_t> terminal_columns(int fd) {
  winsize size{};
  return ioctl(fd, TIOCGWINSZ, &size) == 0 && size.ws_col > 10 ? std::optional<std::size_t>(size.ws_col)
                                                               : std::nullopt;
}

void JsonArrayPrinter::add(const Json& item) {
  text_ += (std::exchange(is_empty_, false) ? "[\n  " : ",\n  ") + inert_json(item, -1);
  if (text_.size() > 64 * kKiB) print(std::exchange(text_, {}));
}

void JsonArrayPrinter::finish() const { print(text_ + (is_empty_ ? "[]\n" : "\n]\n")); }

std::string shown(const Json& value) {
  return value.is_string() ? value.get<std::string>() : value.is_null() ? "" : dump_json(value);
}

std::string shown_time(const Json& seconds) {
  return seconds.is_null() ? "" : format_elapsed(seconds.get<Seconds>());
}

std::string shown_job(const Json& task) {
  const std::string cell = shown(task.at("cell"));
  return shown(task.at("job")) + (cell.empty() ? "" : "[" + cell + "]");
}

void tell_warnings(const Json& warnings) {
  for (const Json& warning : warnings) tell("warning: " + shown(warning));
}

}  // namespace sweepd
