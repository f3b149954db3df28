#include "results/formats/csv.hpp"

#include <cmath>

#include <set>
#include "base/error.hpp"
#include "base/text.hpp"

namespace sweepd {
namespace {

/// Titles and notes may stand above the header.
constexpr int kMostLinesAboveHeader = 50;
constexpr std::size_t kMostColumns = 2000;

bool is_formula(std::string_view text) {
  return !trim(text).empty() && contains("=+-@", trim(text).substr(0, 1));
}

std::string without_padding(std::string_view cell) {
  return std::string(trim(contains(cell, "\u00a0") ? replace_all(cell, "\u00a0", " ") : cell));
}

class CsvScanner {
 public:
  CsvScanner(std::string_view text, char separator) : rest_(text), separator_(separator) {}

  /// False at the end of the text.
  bool next_row(Strings& cells) {
    cells.clear();
    line_ = next_line_;
    for (char end = separator_; end == separator_ && (!rest_.empty() || !cells.empty());) {
      if (cells.size() > kMostColumns)
        fail(Fault::kInput, "it has more columns than the limit of {}", kMostColumns);
      cells.push_back(take_cell());
      end = rest_.empty() ? '\0' : rest_.front();
      is_ended_ = end == '\n';
      rest_.remove_prefix(rest_.empty() ? 0 : 1);
    }
    ++next_line_;
    return !cells.empty();
  }
  [[nodiscard]] int line() const { return line_; }
  /// Whether the last row had its line end.
  [[nodiscard]] bool is_ended() const { return is_ended_; }

 private:
  std::string take_cell() {
    while (rest_.starts_with(' ')) rest_.remove_prefix(1);
    std::string cell;
    // A doubled quote ends one quoted piece and starts the next.
    for (bool is_first = true; rest_.starts_with('"'); is_first = false) {
      const std::size_t close = rest_.find('"', 1);
      if (close == std::string_view::npos)
        fail(Fault::kInput, "a quote is never closed; the file may be cut off");
      cell += rest_.substr(is_first ? 1 : 0, is_first ? close - 1 : close);
      rest_.remove_prefix(close + 1);
    }
    next_line_ += static_cast<int>(std::count(cell.begin(), cell.end(), '\n'));
    const auto* const end =
        std::find_if(rest_.begin(), rest_.end(), [&](char c) { return c == separator_ || c == '\n'; });
    cell.append(rest_.begin(), end);
    rest_ = {end, rest_.end()};
    return without_padding(cell);
  }

  std::string_view rest_;
  char separator_;
  int line_ = 1;
  int next_line_ = 1;
  bool is_ended_ = true;
};

bool find_header(CsvScanner& scanner, CsvRow& row, const std::function<bool(const Strings&)>& is_header) try {
  while (scanner.line() <= kMostLinesAboveHeader && scanner.next_row(row.header)) {
    row.columns.clear();
    for (const std::string& name : row.header) row.columns.push_back(replace_all(lowercase(name), " ", "_"));
    if (is_header(row.columns)) return true;
  }
  return false;
} catch (const Error&) {
  return false;  // It may be a sound table with another separator.
}

bool has_comma_between_digits(std::string_view text) {
  for (std::size_t at = text.find(',', 1); at < text.size() - 1; at = text.find(',', at + 1)) {
    if (is_digit(text[at - 1]) && is_digit(text[at + 1])) return true;
  }
  return false;
}

void require_distinct(const Strings& columns) {
  std::set<std::string_view> seen;
  for (const std::string& column : columns) {
    if (!column.empty() && !seen.insert(column).second)
      fail(Fault::kInput, "the column '{}' is there twice; remove one", one_line(column, 40));
  }
}

void read_rows(CsvScanner& scanner, CsvRow& row, const std::function<void(const CsvRow&)>& visit) try {
  require_distinct(row.columns);
  bool has_rows = false;
  while (scanner.next_row(row.cells)) {
    const std::size_t written = row.cells.size();
    while (!row.cells.empty() && row.cells.back().empty()) row.cells.pop_back();
    const bool is_header_again =
        std::equal(row.cells.begin(), row.cells.end(), row.header.begin(), row.header.end());
    if (row.cells.empty() || is_header_again || (row.cells.size() == 1 && row.cells[0].starts_with('#')))
      continue;
    if (written < row.columns.size() && !scanner.is_ended())
      fail(Fault::kInput, "the file is cut off in this row");
    if (row.cells.size() > row.columns.size())
      fail(Fault::kInput, "it has {} cells, but the header {}; quote any cell that holds '{}'",
           row.cells.size(), row.columns.size(), row.separator);
    has_rows = true;
    visit(row);
  }
  if (!has_rows) fail(Fault::kInput, "there is a header, but no row below it");
} catch (const Error& error) {
  fail(Fault::kInput, "line {}: {}", scanner.line(), error.what());
}

}  // namespace

std::string csv_text(std::string_view text) {
  std::string cell = is_formula(text) ? "'" : "";
  cell += text;
  if (cell.find_first_of(",;\"\t\r\n") == std::string::npos) return cell;
  return '"' + replace_all(cell, "\"", "\"\"") + '"';
}

bool CsvRow::has(std::string_view column) const { return is_listed(columns, column); }

std::string CsvRow::text(std::string_view column) const {
  const auto at =
      static_cast<std::size_t>(std::find(columns.begin(), columns.end(), column) - columns.begin());
  if (at >= cells.size()) return "";
  return cells[at].starts_with('\'') && is_formula(cells[at].substr(1)) ? cells[at].substr(1) : cells[at];
}

double CsvRow::number(std::string_view column) const {
  return parse_number(numbers->plain(text(column)).value_or("")).value_or(NAN);
}

bool for_each_csv_row(std::string_view text, const std::function<bool(const Strings&)>& is_header,
                      const std::function<void(const CsvRow&)>& visit) {
  for (const char separator : {',', ';', '\t', '|'}) {
    CsvScanner scanner(text, separator);
    CsvRow row{.separator = separator,
               .has_decimal_commas = separator != ',' && has_comma_between_digits(text)};
    // Those who write decimal commas separate their columns with semicolons.
    row.numbers = std::make_shared<NumberReader>(separator == ';' ? NumberReader::LoneComma::kDecimal
                                                                  : NumberReader::LoneComma::kRefused);
    if (!find_header(scanner, row, is_header)) continue;
    read_rows(scanner, row, visit);
    row.numbers->finish();
    return true;
  }
  return false;
}

}  // namespace sweepd
