#include "results/csv.hpp"

#include "base/text.hpp"

namespace sweepd {

std::string csv_text(std::string_view text) {
  const bool is_formula = !trim(text).empty() && contains("=+-@", trim(text).substr(0, 1));
  std::string cell = is_formula ? "'" : "";
  cell += text;
  if (cell.find_first_of(",;\"\t\r\n") == std::string::npos) return cell;
  return '"' + replace_all(cell, "\"", "\"\"") + '"';
}

}  // namespace sweepd
