#include "base/units.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

#include "base/format.hpp"
#include "base/text.hpp"

namespace sweepd {
namespace {

struct Unit {
  std::string_view name;
  double factor;
};

constexpr auto kDurationUnits = std::to_array<Unit>({{"ms", 1e-3},
                                                     {"s", 1},
                                                     {"sec", 1},
                                                     {"second", 1},
                                                     {"seconds", 1},
                                                     {"m", 60},
                                                     {"min", 60},
                                                     {"minute", 60},
                                                     {"minutes", 60},
                                                     {"h", 3600},
                                                     {"hour", 3600},
                                                     {"hours", 3600},
                                                     {"d", 86400},
                                                     {"day", 86400},
                                                     {"days", 86400}});
constexpr auto kSizeUnits = std::to_array<Unit>({{"", 1},
                                                 {"b", 1},
                                                 {"kb", 1e3},
                                                 {"mb", 1e6},
                                                 {"gb", 1e9},
                                                 {"tb", 1e12},
                                                 {"pb", 1e15},
                                                 {"k", 0x1p10},
                                                 {"m", 0x1p20},
                                                 {"g", 0x1p30},
                                                 {"t", 0x1p40},
                                                 {"kib", 0x1p10},
                                                 {"mib", 0x1p20},
                                                 {"gib", 0x1p30},
                                                 {"tib", 0x1p40},
                                                 {"pib", 0x1p50}});
constexpr double kLongestDuration = 100 * 365 * 86400.0;
constexpr double kLargestSize = 0x1p62;

/// Removes "<number><unit>" from the front of `text`.
std::optional<double> take_quantity(std::string_view& text, std::span<const Unit> units) {
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789."));
  text = trim(text.substr(digits.size()));
  const std::string name = lowercase({text.begin(), std::find_if_not(text.begin(), text.end(), is_letter)});
  text = trim(text.substr(name.size()));
  const auto number = parse_number(digits);
  const auto unit = std::find_if(units.begin(), units.end(), [&](const Unit& u) { return u.name == name; });
  if (!number || unit == units.end()) return std::nullopt;
  return *number * unit->factor;
}

std::string three_digits(double value) {
  const double size = std::abs(value);
  if (size >= 1e9 || (size < 1e-3 && size > 0)) return formatted("{:.2e}", value);
  if (size < 0.9995) return formatted("{:.3g}", value);
  return formatted("{:.{}f}", value, size >= 99.95 ? 0 : size >= 9.995 ? 1 : 2);
}

}  // namespace

std::optional<Seconds> parse_duration(std::string_view text) {
  double total = 0;
  text = trim(text);
  do {
    const auto part = take_quantity(text, kDurationUnits);
    if (!part) return std::nullopt;
    total += *part;
  } while (!text.empty());
  if (total > kLongestDuration) return std::nullopt;
  return Seconds(total);
}

std::string format_duration(Seconds duration) {
  std::int64_t left = std::llround(duration.count() * 1000);
  std::string text;
  for (const auto& [name, size] : {std::pair{"h", 3'600'000}, {"m", 60'000}, {"s", 1000}, {"ms", 1}}) {
    if (left >= size) text += formatted("{}{}", left / size, name);
    left %= size;
  }
  return text.empty() ? "0s" : text;
}

std::string format_elapsed(Seconds duration) {
  if (duration.count() < 9.95) return formatted("{:.1f}s", std::max(duration.count(), 0.0));
  const std::int64_t whole = std::llround(duration.count());
  if (whole < 60) return formatted("{}s", whole);
  if (whole < 3600) return formatted("{}m{:02}s", whole / 60, whole % 60);
  return formatted("{}h{:02}m", whole / 3600, whole / 60 % 60);
}

std::optional<Bytes> parse_size(std::string_view text) {
  text = trim(text);
  const auto size = take_quantity(text, kSizeUnits);
  if (!size || !text.empty() || *size > kLargestSize) return std::nullopt;
  return static_cast<Bytes>(*size);
}

std::string format_size(Bytes size) {
  constexpr std::array kNames{"B", "KiB", "MiB", "GiB", "TiB", "PiB"};
  auto value = static_cast<double>(size);
  std::size_t unit = 0;
  for (; value >= 1024 && unit + 1 < kNames.size(); ++unit) value /= 1024;
  return formatted("{} {}", value == std::floor(value) ? formatted("{:.0f}", value) : three_digits(value),
                   kNames[unit]);
}

std::optional<double> parse_percentage(std::string_view text) {
  text = trim(text);
  const double percent =
      text.ends_with('%') ? parse_number(trim(text.substr(0, text.size() - 1))).value_or(-1) : -1;
  return percent >= 0 && percent <= 1e4 ? std::optional(percent / 100) : std::nullopt;
}

std::string format_quantity(double value, const std::string& unit) {
  if (unit == "B" && value >= 0 && value < kLargestSize) return format_size(static_cast<Bytes>(value));
  if (unit != "s") return three_digits(value) + (unit.empty() ? "" : " " + unit);
  for (const Unit& scale : {Unit{"s", 1}, Unit{"ms", 1e-3}, Unit{"us", 1e-6}}) {
    if (value >= scale.factor * 0.9995)
      return formatted("{} {}", three_digits(value / scale.factor), scale.name);
  }
  return three_digits(value * 1e9) + " ns";
}

}  // namespace sweepd
