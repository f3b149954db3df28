#pragma once

#include <functional>

#include <memory>
#include "base/types.hpp"
#include "base/written_number.hpp"

namespace sweepd {

/// A CSV cell that a spreadsheet shows as text: one that would be a formula gets a leading apostrophe.
std::string csv_text(std::string_view text);

/// The cells of one row, by the names of its table's columns.
struct CsvRow {
  char separator = ',';
  bool has_decimal_commas = false;
  Strings header;   ///< As written.
  Strings columns;  ///< In lower case, with `_` for a space.
  Strings cells;
  std::shared_ptr<NumberReader> numbers;  ///< One for all rows of a table.

  [[nodiscard]] bool has(std::string_view column) const;
  /// Without the space around it; empty for an absent column.
  [[nodiscard]] std::string text(std::string_view column) const;
  /// Takes decimal commas and grouped digits. NaN for what is no number; throws for one that reads two ways.
  [[nodiscard]] double number(std::string_view column) const;
};

/// Finds a header that `is_header` accepts among the first lines, whatever the separator, and hands over
/// the rows below it. False if there is none. Throws an input error, with the line, for a broken table.
bool for_each_csv_row(std::string_view text, const std::function<bool(const Strings& columns)>& is_header,
                      const std::function<void(const CsvRow& row)>& visit);

}  // namespace sweepd
