#include "results/answers/text_answer.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <set>

#include "base/json.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "results/answers/arrays/array_place.hpp"
#include "results/answers/arrays/narrowing.hpp"
#include "results/formats/lenient_json.hpp"

namespace sweepd {
namespace {

/// Opens the lines of a JSON file, each of which is a JSON Pointer, a tab and a value.
constexpr std::string_view kJsonHeading = "# JSON, a line for each value\n";
/// So many numbers side by side are an array, whose small values are judged by its large ones.
constexpr std::size_t kFewestInArray = 8;

void add_json_lines(const Json& value, const std::string& pointer, std::string& lines) {
  const bool is_of_numbers = value.is_array() && std::all_of(value.begin(), value.end(),
                                                             [](const Json& one) { return one.is_number(); });
  if (lines.size() > 8 * kMaxTextAnswerSize)
    fail(Fault::kInput, "its values, with their keys, pass the limit of {}",
         format_size(8 * kMaxTextAnswerSize));
  if (value.is_primitive() || value.empty() || is_of_numbers) {
    lines += formatted("{}\t{}\n", pointer, dump_json(value));
    return;
  }
  for (const auto& item : value.items()) {
    const std::string key = dump_json(item.key());
    add_json_lines(item.value(), pointer + "/" + key.substr(1, key.size() - 2), lines);
  }
}

/// Python writes NaN and Infinity bare. As strings, they stay apart from each other and from null.
std::string with_quoted_specials(std::string_view text) {
  std::string quoted;
  bool is_in_string = false;
  for (std::size_t at = 0; at < text.size();) {
    std::size_t length = is_in_string && text[at] == '\\' ? 2 : 1;
    bool is_special = false;
    for (const std::string_view word : {"NaN", "Infinity", "-Infinity"}) {
      if (is_in_string || !text.substr(at).starts_with(word)) continue;
      is_special = true;
      length = word.size();
    }
    is_in_string ^= text[at] == '"';
    quoted +=
        is_special ? formatted("\"{}\"", text.substr(at, length)) : std::string(text.substr(at, length));
    at += length;
  }
  return quoted;
}

struct PrintedNumber {
  std::string_view text;
  double value = 0;
  double last_place = 1;  ///< What its last digit stands for.
  bool is_integer = true;
};

/// The number that starts there, if it is no part of a name, a version or a code with leading zeros.
std::optional<PrintedNumber> number_at(std::string_view line, std::size_t start) {
  const auto at = [&](std::size_t place) { return place < line.size() ? line[place] : '\0'; };
  if (start > 0 && (is_alphanumeric(line[start - 1]) || contains("._", line.substr(start - 1, 1))))
    return std::nullopt;
  std::size_t end = start + (at(start) == '-' || at(start) == '+' ? 1 : 0);
  const auto skip_digits = [&] {
    const std::size_t from = end;
    while (is_digit(at(end))) ++end;
    return static_cast<int>(end - from);
  };
  if ((at(end) == '0' && is_digit(at(end + 1))) || skip_digits() == 0) return std::nullopt;
  const std::size_t end_of_integer = end;
  int exponent = 0;
  if (at(end) == '.' && !is_letter(at(end + 1))) {
    ++end;
    exponent = -skip_digits();
  }
  const std::size_t sign = at(end + 1) == '-' || at(end + 1) == '+' ? 1 : 0;
  if ((at(end) == 'e' || at(end) == 'E') && is_digit(at(end + 1 + sign))) {
    const std::size_t from = end + 1;
    end = from + sign;
    if (skip_digits() > 3) return std::nullopt;
    exponent += std::stoi(std::string(line.substr(from, end - from)));
  }
  if (at(end) == '.' && is_digit(at(end + 1))) return std::nullopt;
  const std::string_view text = line.substr(start, end - start);
  const double value = std::strtod(std::string(text).c_str(), nullptr);
  if (std::isinf(value)) return std::nullopt;
  return PrintedNumber{text, value, std::pow(10.0, exponent), end == end_of_integer};
}

/// A line's numbers, and the words between them. NumPy pads numbers to line them up, so the spaces beside a
/// number do not count.
struct ParsedLine {
  std::vector<PrintedNumber> numbers;
  std::string words;

  explicit ParsedLine(std::string_view line) {
    std::size_t from = 0;
    for (std::size_t at = 0; at < line.size();) {
      const std::optional<PrintedNumber> number = number_at(line, at);
      if (number) {
        (words += trim(line.substr(from, at - from))) += '\n';
        numbers.push_back(*number);
        from = at + number->text.size();
      }
      at = std::max(at + 1, from);
    }
    words += numbers.empty() ? line : trim(line.substr(from));
  }

  [[nodiscard]] bool has_only_numbers() const { return std::ranges::none_of(words, is_alphanumeric); }
};

class Decimals {
 public:
  void add(const ParsedLine& line) {
    for (const PrintedNumber& number : line.numbers) {
      if (number.is_integer) continue;
      squares_ += static_cast<long double>(number.value) * number.value;
      ++count_;
    }
  }
  [[nodiscard]] double rms_of_array() const {
    return count_ < kFewestInArray ? 0 : static_cast<double>(std::sqrt(squares_ / count_));
  }

 private:
  long double squares_ = 0;
  std::size_t count_ = 0;
};

std::vector<std::string_view> lines_in(std::string_view text) {
  std::vector<std::string_view> lines;
  while (text.ends_with('\n')) text.remove_suffix(1);
  for (std::size_t start = 0; start < text.size();) {
    const std::size_t end = std::min(text.find('\n', start), text.size());
    lines.push_back(text.substr(start, end - start));
    start = end + 1;
  }
  return lines;
}

class TextMeter {
 public:
  TextMeter(std::string_view first, std::string_view second, const Yardstick& yardstick)
      : first_(lines_in(first)),
        second_(lines_in(second)),
        yardstick_(yardstick),
        is_json_(first.starts_with(kJsonHeading) && second.starts_with(kJsonHeading)) {
    for (const std::string_view line : first_) {
      const ParsedLine parsed(line);
      if (parsed.has_only_numbers()) table_.add(parsed);
      if (parsed.has_only_numbers() || parsed.numbers.size() >= kFewestInArray)
        in_arrays_ += parsed.numbers.size();
    }
  }

  TextGap measure() {
    std::size_t beyond = 0;
    const std::size_t common = std::min(first_.size(), second_.size());
    for (std::size_t at = 0; at < common; ++at) {
      if (first_[at] == second_[at]) continue;
      if (is_json_ && pointer_of(first_[at]) != pointer_of(second_[at])) return unlike_keys(at);
      beyond += take_line(at) > 1 ? 1 : 0;
    }
    if (first_.size() != second_.size() && is_json_) return unlike_keys(common);
    if (first_.size() != second_.size())
      return {{kUnequalDistance},
              formatted("it has {}, and the other {}{}", count_of(second_.size(), "line"), first_.size(),
                        beyond > 0 ? "; " + gap_.place : "")};
    if (beyond > 1)
      gap_.place += formatted(", and {} more {}", beyond - 1, beyond == 2 ? "differs" : "differ");
    const double rms = squares_ == 0 ? 0 : std::sqrt(squares_ / static_cast<double>(in_arrays_));
    if (rms > gap_.distance * yardstick_.rms_limit)
      return {{std::min(rms / yardstick_.rms_limit, kUnequalDistance), rms, gap_.worst},
              formatted("its numbers differ by {} RMS", shown_share(rms))};
    return gap_;
  }

 private:
  static std::string_view pointer_of(std::string_view line) { return line.substr(0, line.find('\t')); }

  [[nodiscard]] TextGap unlike_keys(std::size_t at) const {
    std::set<std::string_view> pointers;
    for (const std::string_view line : second_) pointers.insert(pointer_of(line));
    const bool is_lost =
        at < first_.size() && (at >= second_.size() || !pointers.contains(pointer_of(first_[at])));
    return {
        {kUnequalDistance},
        formatted("it {} {}", is_lost ? "lacks" : "alone has", name_of_line(is_lost ? first_ : second_, at))};
  }

  [[nodiscard]] std::string name_of_line(const std::vector<std::string_view>& lines, std::size_t at) const {
    if (!is_json_) return formatted("line {}", at + 1);
    return pointer_of(lines[at]).empty() ? "its value"
                                         : "the value at " + one_line(pointer_of(lines[at]), 80);
  }

  /// Returns its distance.
  double take_line(std::size_t at) {
    const ParsedLine one(first_[at]);
    const ParsedLine other(second_[at]);
    AnswerGap gap{one.words == other.words ? 0 : kUnequalDistance};
    Decimals own;
    own.add(one);
    const double floor =
        one.has_only_numbers() && own.rms_of_array() == 0 ? table_.rms_of_array() : own.rms_of_array();
    for (std::size_t place = 0; place < one.numbers.size() && one.words == other.words; ++place) {
      const AnswerGap of_number = between(one.numbers[place], other.numbers[place], floor);
      if (of_number.distance > gap.distance) gap = of_number;
    }
    if (gap.distance > gap_.distance)
      gap_ = {gap, formatted("{} differs{}", name_of_line(first_, at),
                             gap.worst > 0 ? ", by " + shown_share(gap.worst) : "")};
    return gap.distance;
  }

  /// `floor` is the RMS of its array, or zero for a number on its own.
  AnswerGap between(const PrintedNumber& one, const PrintedNumber& other, double floor) {
    const double difference = std::abs(one.value - other.value);
    const double size = std::max({std::abs(one.value), std::abs(other.value), floor});
    const auto is_count = [](double value) { return value == std::trunc(value) && std::abs(value) < 0x1p23; };
    const bool are_integers = one.is_integer && other.is_integer;
    // A double cannot tell two long integers apart.
    if (difference == 0)
      return {are_integers && size > 0x1p53 && one.text != other.text ? kUnequalDistance : 0};
    const double share = std::min(difference / size, 2.0);
    const bool are_counts = are_integers || (floor == 0 && is_count(one.value) && is_count(other.value));
    if (are_counts && !yardstick_.is_stated) return {kUnequalDistance, share, share};
    // Printing may have rounded them apart. Only with four digits is that sure to be all.
    const double last_place = std::min(one.last_place, other.last_place);
    const double rest =
        std::max(share - (!yardstick_.is_stated && last_place <= size / 1000 ? last_place / size : 0), 0.0);
    if (floor > 0) squares_ += std::pow(std::min(rest * size / floor, 1e100), 2);
    const double limit = floor > 0 ? yardstick_.worst_limit : yardstick_.rms_limit;
    return {std::clamp(rest / limit, DBL_MIN, kUnequalDistance), share, share};
  }

  std::vector<std::string_view> first_;
  std::vector<std::string_view> second_;
  const Yardstick& yardstick_;
  bool is_json_;
  Decimals table_;             ///< Of the lines that have nothing but numbers.
  std::size_t in_arrays_ = 0;  ///< Of its numbers.
  double squares_ = 0;         ///< Of their differences, each as a share of its array's RMS.
  TextGap gap_;
};

}  // namespace

std::string lines_of_json(const std::string& text) {
  const std::string standard = with_quoted_specials(text);
  Json records = Json::array();
  std::string lines(kJsonHeading);
  if (Json::accept(standard)) {
    records = parse_json(standard);
  } else {
    for_each_json_record(standard, [](const Json& /*sound*/) {});
    for (const std::string_view line : lines_in(standard)) {
      if (!trim(line).empty()) records.push_back(parse_json(line));
    }
  }
  add_json_lines(records, "", lines);
  return lines;
}

Yardstick yardstick_of_text(std::string_view text, const AnswerRule& rule) {
  constexpr double kLeastSpread = 0.02;
  Narrowing narrowing(&kFp32Rounding);
  for (const std::string_view line : lines_in(text)) {
    const ParsedLine parsed(line);
    for (const PrintedNumber& number : parsed.numbers) {
      if (!number.is_integer) narrowing.take(std::span(&number.value, 1));
    }
  }
  Yardstick made;
  set_limits(made, narrowing.result(), rule);
  // So that a timing among its numbers cannot widen the allowance of the rest.
  made.spread = std::max(kLeastSpread, 3 * made.rms_limit);
  return made;
}

TextGap measure_texts(std::string_view first, std::string_view second, const Yardstick& yardstick) {
  return TextMeter(first, second, yardstick).measure();
}

Strings differing_lines(std::string_view first, std::string_view second) {
  constexpr std::size_t kMostOfEachSide = 4;
  std::array<std::vector<std::string_view>, 2> sides{lines_in(first), lines_in(second)};
  while (!sides[0].empty() && !sides[1].empty() && sides[0].back() == sides[1].back()) {
    for (std::vector<std::string_view>& lines : sides) lines.pop_back();
  }
  const auto start =
      static_cast<std::size_t>(std::ranges::mismatch(sides[0], sides[1]).in1 - sides[0].begin());
  const bool are_aligned = sides[0].size() == sides[1].size();
  Strings shown;
  for (const std::size_t side : {0, 1}) {
    std::size_t count = 0;
    for (std::size_t at = start; at < sides[side].size() && count < kMostOfEachSide; ++at) {
      if (are_aligned && sides[0][at] == sides[1][at]) continue;
      shown.push_back((side == 0 ? "-" : "+") + one_line(sides[side][at], 200));
      ++count;
    }
  }
  return shown;
}

}  // namespace sweepd
