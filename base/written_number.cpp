#include "base/written_number.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"

namespace sweepd {
namespace {

bool is_all_digits(std::string_view text) { return std::ranges::all_of(text, is_digit); }

/// With a hyphen for a minus sign, and a space for each mark that can only group digits.
std::string with_plain_marks(std::string_view written) {
  std::string text = replace_all(written, "\u2212", "-");
  for (const char* mark : {"\u00a0", "\u202f", "\u2009", "\u2019", "'", "_"})
    text = replace_all(text, mark, " ");
  return std::string(trim(text));
}

/// Groups have three digits. In India, those before the last have two.
bool is_grouped(std::string_view whole, char mark) {
  const Strings groups = split(whole, mark);
  if (groups.size() < 2 || whole.ends_with(mark) || !std::ranges::all_of(groups, is_all_digits)) return false;
  const auto inner_have = [&](std::size_t digits) {
    return groups.front().size() <= digits &&
           std::all_of(groups.begin() + 1, groups.end() - 1,
                       [&](const std::string& group) { return group.size() == digits; });
  };
  return !groups.front().empty() && !groups.front().starts_with('0') && groups.back().size() == 3 &&
         (inner_have(3) || (mark == ',' && inner_have(2)));
}

/// The digits with a point for `decimal_mark`, if they are a number that way.
std::optional<std::string> read_with(std::string_view digits, char decimal_mark) {
  const std::size_t mark = std::min(digits.find(decimal_mark), digits.size());
  const std::string_view whole = digits.substr(0, mark);
  const std::string_view fraction = digits.substr(std::min(mark + 1, digits.size()));
  if (!is_all_digits(fraction) || whole.size() + fraction.size() == 0) return std::nullopt;
  if (!is_all_digits(whole) && !is_grouped(whole, ' ') && !is_grouped(whole, decimal_mark == '.' ? ',' : '.'))
    return std::nullopt;
  std::string plain;
  std::ranges::copy_if(whole, std::back_inserter(plain), is_digit);
  return fraction.empty() ? plain : plain + "." + std::string(fraction);
}

[[noreturn]] void refuse_beside(const std::string& doubtful, const std::string& other) {
  fail(Fault::kInput, "'{}' reads two ways beside '{}'; write numbers without grouping, and with a point",
       one_line(doubtful, 40), one_line(other, 40));
}

}  // namespace

void NumberReader::note(Style& own, const Style& other, std::string_view text, bool is_doubtful) {
  if (own.example.empty()) own.example = text;
  own.is_certain |= !is_doubtful;
  if (is_doubtful && own.doubtful.empty()) own.doubtful = text;
  if (other.example.empty() || (own.doubtful.empty() && other.doubtful.empty())) return;
  if (!own.doubtful.empty()) refuse_beside(own.doubtful, other.example);
  refuse_beside(other.doubtful, own.example);
}

void NumberReader::finish() const {
  if (lone_comma_ == LoneComma::kDecimal && !points_.doubtful.empty() && !points_.is_certain &&
      !whole_.empty())
    refuse_beside(points_.doubtful, whole_);
}

std::optional<std::string> NumberReader::plain(std::string_view text) {
  if (text.empty()) return std::nullopt;
  if (is_all_digits(text)) {
    if (whole_.empty() && text.size() <= 3) whole_ = text;
    return std::string(text);
  }
  const bool is_ordinary = text.find_first_not_of("0123456789.,-+eE") == std::string_view::npos;
  const std::string marked = is_ordinary ? std::string(text) : with_plain_marks(text);
  const std::size_t first = marked.starts_with('-') || marked.starts_with('+') ? 1 : 0;
  const std::size_t end = std::min(marked.find_first_of("eE"), marked.size());
  const std::string_view digits = std::string_view(marked).substr(first, end - first);
  std::optional<std::string> by_point = read_with(digits, '.');
  std::optional<std::string> by_comma = read_with(digits, ',');
  // Nobody groups the digits before an exponent.
  if (by_point && by_comma && end < marked.size()) (contains(digits, ",") ? by_point : by_comma).reset();
  if (!by_point && !by_comma) return std::nullopt;

  const bool is_doubtful = by_point && by_comma && by_point != by_comma;
  const bool has_lone_comma = is_doubtful && contains(digits, ",");
  if (has_lone_comma && lone_comma_ == LoneComma::kRefused)
    fail(Fault::kInput,
         "'{}' reads two ways, with a decimal or a thousands comma; write numbers without grouping, and with "
         "a point",
         one_line(text, 40));
  const bool has_decimal_comma = !by_point || (has_lone_comma && lone_comma_ == LoneComma::kDecimal);
  if (has_decimal_comma) {
    note(commas_, points_, text, is_doubtful);
  } else if (by_point != by_comma) {
    note(points_, commas_, text, is_doubtful);
  }
  const std::string number = (marked.starts_with('-') ? "-" : "") +
                             (has_decimal_comma ? by_comma : by_point).value_or("") + marked.substr(end);
  return parse_number(number) ? std::optional(number) : std::nullopt;
}

}  // namespace sweepd
