#include "base/table.hpp"

#include <algorithm>
#include <clocale>
#include <cstdlib>
#include <cwchar>

#include "base/format.hpp"
#include "base/text.hpp"

namespace sweepd {
namespace {

/// In a terminal's columns: an accent takes none, and a Chinese character two.
std::size_t width_of(const std::string& text) {
  static auto* const utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  auto* const before = uselocale(utf8);
  std::wstring wide(text.size() + 1, L'\0');
  const bool is_text = std::mbstowcs(wide.data(), text.c_str(), wide.size()) < wide.size();
  const int width = is_text ? wcswidth(wide.c_str(), wide.size()) : -1;
  uselocale(before);
  return width < 0 ? text.size() : static_cast<std::size_t>(width);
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
