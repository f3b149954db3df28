#pragma once

#include "base/json.hpp"

namespace sweepd {

bool is_in_github_actions();

/// To stdout: as it is, unless GitHub's runner may be reading it.
void print(std::string_view text);
void print_json(const Json& value);
/// A line for the person, on stderr.
void tell(const std::string& message);

/// Nothing if `fd` is not a terminal that knows its size.
std::optional<std::size_t> terminal_columns(int fd);

/// Columns, lined up. A cell is shown as one line of plain text, whatever it holds.
class Table {
 public:
  explicit Table(Strings headings) : rows_{std::move(headings)} {}
  void add(Strings cells);
  [[nodiscard]] bool empty() const { return rows_.size() == 1; }
  [[nodiscard]] std::string text() const;
  [[nodiscard]] std::string markdown() const;
  /// If the table is wider, its last column goes below it, each cell after its row's first.
  [[nodiscard]] std::string text_within(std::optional<std::size_t> columns) const;

 private:
  std::vector<Strings> rows_;
};

/// Prints an array item by item, so that a long one is never whole in memory.
class JsonArrayPrinter {
 public:
  void add(const Json& item);
  void finish() const;

 private:
  std::string text_;
  bool is_empty_ = true;
};

/// Text as it is, null as nothing, anything else as JSON.
std::string shown(const Json& value);
/// Seconds for people; nothing for null.
std::string shown_time(const Json& seconds);
/// "bench[suite=models]", from a task or a measurement.
std::string shown_job(const Json& task);
void tell_warnings(const Json& warnings);

}  // namespace sweepd
