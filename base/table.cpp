#include "base/table.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "base/text.hpp"

namespace sweepd {
namespace {

std::size_t width_of(std::string_view text) {
  return static_cast<std::size_t>(
      std::count_if(text.begin(), text.end(), [](char c) { return (c & 0xC0) != 0x80; }));
}

}  // namespace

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

}  // namespace sweepd
