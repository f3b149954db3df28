#pragma once

#include <optional>

#include "base/types.hpp"

namespace sweepd {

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

}  // namespace sweepd
