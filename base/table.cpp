#include "base/table.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "base/format.hpp"
#include "base/text.hpp"

namespace sweepd {
namespace {

using ColumnWidths = std::vector<std::size_t>;

constexpr std::size_t kColumnGap = 2;
/// A wider column holds names or prose. Only such a one gives up room.
constexpr std::size_t kWidestOfFigures = 20;

std::size_t width_of_row(const ColumnWidths& widths) {
  return std::accumulate(widths.begin(), widths.end(), kColumnGap * (widths.size() - 1));
}

/// Of the cells that are within the limit.
std::size_t widest_cell(const std::vector<Strings>& rows, std::size_t column, std::size_t limit) {
  std::size_t widest = 0;
  for (const Strings& row : rows) {
    if (const std::size_t width = width_of(row[column]); width <= limit) widest = std::max(widest, width);
  }
  return widest;
}

ColumnWidths full_widths(const std::vector<Strings>& rows) {
  ColumnWidths widths;
  for (std::size_t column = 0; column < rows.front().size(); ++column)
    widths.push_back(widest_cell(rows, column, SIZE_MAX));
  return widths;
}

/// The widest columns give up room first. Nothing if they cannot give enough.
std::optional<ColumnWidths> widths_within(const std::vector<Strings>& rows, std::size_t columns) {
  const Strings& headings = rows.front();
  const ColumnWidths full = full_widths(rows);
  for (std::size_t limit = columns; limit > 0; --limit) {
    ColumnWidths widths = full;
    for (std::size_t column = 0; column < widths.size(); ++column) {
      if (full[column] <= kWidestOfFigures) continue;
      const std::size_t least = column + 1 == widths.size() ? kWidestOfFigures : width_of(headings[column]);
      widths[column] = std::min(full[column], std::max(limit, least));
    }
    if (width_of_row(widths) > columns) continue;
    for (std::size_t column = 0; column + 1 < widths.size(); ++column) {
      const auto is_too_long = [&](const Strings& row) { return width_of(row[column]) > widths[column]; };
      // Where many are, all the long ones get a line of their own, so that the rows look alike.
      if (4 * std::ranges::count_if(rows, is_too_long) >= std::ssize(rows))
        widths[column] = std::min(widths[column], std::max(kWidestOfFigures, width_of(headings[column])));
      widths[column] = widest_cell(rows, column, widths[column]);
    }
    return widths;
  }
  return std::nullopt;
}

/// What all cells of a column start with, up to a slash or the colons in a test's name.
std::string shared_folder(const std::vector<Strings>& rows, std::size_t column) {
  std::string shared = rows.back()[column];
  for (std::size_t at = 1; at < rows.size(); ++at)
    shared.erase(std::ranges::mismatch(shared, rows[at][column]).in1, shared.end());
  shared.resize(shared.find_last_of("/:") + 1);
  const auto is_all_of_it = [&](const Strings& row) { return row[column] == shared; };
  return std::ranges::any_of(rows, is_all_of_it) ? "" : shared;
}

std::string row_in_columns(const Strings& row, const ColumnWidths& widths, std::size_t columns) {
  std::string text;
  std::string line;
  std::size_t start = 0;
  for (std::size_t column = 0; column < row.size(); start += widths[column++] + kColumnGap) {
    const std::size_t width = width_of(row[column]);
    const std::size_t free = column == 0 ? 0 : width_of(line) + kColumnGap;
    if (free > start && width > widths[column] && free + width <= columns) {
      line.append(kColumnGap, ' ').append(row[column]);
      continue;
    }
    if (free > start) text += std::exchange(line, "") + "\n";
    line.append(start - width_of(line), ' ');
    const Strings pieces = wrapped(row[column], columns - start, 0);
    line += pieces.front();
    for (std::size_t at = 1; at < pieces.size(); ++at)
      text += std::exchange(line, std::string(start, ' ') + pieces[at]) + "\n";
  }
  return text + line + "\n";
}

std::string row_as_list(const Strings& headings, const Strings& row, std::size_t columns) {
  std::string text = row.front() + "\n";
  for (std::size_t column = 1; column < row.size(); ++column) {
    if (row[column] != "-") text += formatted("  {}: {}\n", lowercase(headings[column]), row[column]);
  }
  return fitted(text, columns);
}

}  // namespace

void Table::paint(std::string heading, ToneOfCell tone_of_cell) {
  painted_heading_ = std::move(heading);
  tone_of_cell_ = tone_of_cell;
}

void Table::add(Strings cells, const Strings& notes) {
  for (std::string& cell : cells) cell = cell.empty() ? "-" : one_line(cell, 600);
  rows_.push_back(std::move(cells));
  Strings& own = notes_.emplace_back();
  for (const std::string& note : notes) {
    const std::string line = one_line(note, 1000);
    if (!line.empty() && !is_listed(own, line)) own.push_back(line);
  }
}

void Table::add_notes(Arranged& table) const {
  std::map<std::string, std::size_t> uses;
  for (const Strings& notes : notes_) {
    for (const std::string& note : notes) ++uses[note];
  }
  const auto is_of_all = [&](const std::string& note) {
    return rows_.size() > 1 && uses.at(note) == rows_.size();
  };
  for (const auto& [note, count] : uses) {
    if (is_of_all(note)) table.below.push_back("Note: " + note);
  }
  std::map<std::string, std::size_t> numbers;
  Strings marks{"NOTE"};
  for (const Strings& notes : notes_) {
    std::set<std::size_t> own;
    for (const std::string& note : notes) {
      if (is_of_all(note)) continue;
      const auto [entry, is_new] = numbers.try_emplace(note, numbers.size() + 1);
      if (is_new) table.below.push_back(formatted("[{}] {}", entry->second, note));
      own.insert(entry->second);
    }
    Strings in_order;
    for (const std::size_t number : own) in_order.push_back(std::to_string(number));
    marks.push_back(own.empty() ? "-" : formatted("[{}]", join(in_order, ",")));
  }
  if (numbers.empty()) return;
  for (std::size_t at = 0; at < marks.size(); ++at) table.rows[at].push_back(marks[at]);
}

Table::Arranged Table::arranged() const {
  Arranged table{std::vector<Strings>(rows_.size() + 1)};
  Strings shared;
  for (std::size_t column = 0; column < headings_.size(); ++column) {
    const auto is_as_first = [&](const Strings& row) { return row[column] == rows_.front()[column]; };
    const bool is_last_hope = column + 1 == headings_.size() && table.rows.front().empty();
    if (!rows_.empty() && !is_last_hope && is_listed(said_once_, headings_[column]) &&
        std::ranges::all_of(rows_, is_as_first)) {
      const std::string& cell = rows_.front()[column];
      if (cell == "-") continue;
      if (rows_.size() > 1) {
        shared.push_back(lowercase(headings_[column]) + " " + cell);
        continue;
      }
    }
    table.rows.front().push_back(headings_[column]);
    for (std::size_t at = 0; at < rows_.size(); ++at) table.rows[at + 1].push_back(rows_[at][column]);
  }
  if (!shared.empty()) table.below.push_back("In every row: " + join(shared, ", "));
  add_notes(table);
  return table;
}

void Table::shorten_names(Arranged& table) const {
  constexpr std::size_t kWorthSaying = 6;
  const Strings& headings = table.rows.front();
  for (std::size_t column = 0; column < headings.size(); ++column) {
    const std::string shared = shared_folder(table.rows, column);
    if (!is_listed(said_once_, headings[column]) || shared.size() < kWorthSaying) continue;
    for (std::size_t at = 1; at < table.rows.size(); ++at) table.rows[at][column].erase(0, shared.size());
    table.below.insert(table.below.begin(),
                       formatted("Every {} begins with {}", lowercase(headings[column]), shared));
  }
}

std::string Table::text(const Screen& screen) const {
  Arranged table = arranged();
  if (rows_.size() > 1 && width_of_row(full_widths(table.rows)) > screen.columns) shorten_names(table);
  const Strings& headings = table.rows.front();
  for (std::size_t column = 0; column < headings.size(); ++column) {
    if (tone_of_cell_ == nullptr || headings[column] != painted_heading_) continue;
    for (Strings& row : table.rows) row[column] = painted(row[column], tone_of_cell_(row[column]), screen);
  }
  const std::optional<ColumnWidths> widths = widths_within(table.rows, screen.columns);
  std::string text;
  for (const Strings& row : table.rows) {
    if (widths) {
      text += row_in_columns(row, *widths, screen.columns);
    } else if (&row != &headings) {
      text += row_as_list(headings, row, screen.columns);
    }
  }
  return text + fitted(join(table.below, "\n"), screen.columns);
}

std::string Table::markdown() const {
  const Arranged table = arranged();
  std::string text;
  for (const Strings& row : table.rows) {
    for (const std::string& cell : row) text += "| " + markdown_text(cell) + " ";
    text += "|\n";
    if (&row == table.rows.data()) text += "|" + join(Strings(row.size(), "---"), "|") + "|\n";
  }
  if (!table.below.empty()) text += "\n";
  for (const std::string& line : table.below) text += "- " + markdown_text(line) + "\n";
  return text;
}

}  // namespace sweepd
