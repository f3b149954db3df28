#include "results/series/units.hpp"

#include <cmath>

#include "base/text.hpp"

namespace sweepd {
namespace {

/// One name for each of a thing's spellings. Empty for a thing that takes no prefix.
std::string thing_named(std::string_view word) {
  static const auto things = [] {
    StringMap all;
    for (const char* spellings :
         {"B byte bytes", "bit bits", "token tokens tok toks", "it its iter iters iteration iterations",
          "op ops", "flop flops", "request requests req reqs query queries", "image images img imgs",
          "sample samples", "item items elem elems element elements", "frame frames", "step steps",
          "J j joule joules", "W w watt watts", "cycle cycles", "instruction instructions", "bps"}) {
      const Strings words = split_words(spellings);
      for (const std::string& spelling : words) all[spelling] = words.front();
    }
    return all;
  }();
  return value_or(things, word == "B" ? "B" : lowercase(word));
}

/// "k" for 1000, and "Ki" for 1024. A small "m" before bytes is taken for mega, as nobody counts millibytes.
std::optional<double> size_of_prefix(std::string_view prefix, const std::string& thing) {
  if (prefix.empty()) return 1;
  if (is_one_of(thing, {"J", "W"}) && is_one_of(prefix, {"m", "p"})) return prefix == "m" ? 1e-3 : 1e-12;
  const std::string letters = lowercase(prefix);
  const std::size_t power = std::string_view("kmgtp").find(letters.front());
  if (power == std::string_view::npos || (letters.size() > 1 && letters.substr(1) != "i"))
    return std::nullopt;
  return std::pow(letters.size() > 1 ? 1024 : 1000, static_cast<double>(power + 1));
}

/// Such as "ms", "GiB" or "Mtok".
std::optional<Unit> parse_amount(std::string_view text) {
  constexpr std::size_t kLongestPrefix = 2;
  constexpr double kBitsInByte = 8;
  if (const auto seconds = in_seconds(1, text)) return Unit{"s", *seconds};
  for (std::size_t length = 0; length <= kLongestPrefix && length < text.size(); ++length) {
    const std::string_view prefix = text.substr(0, length);
    const std::string_view word = trim(text.substr(length));
    // "Gb" is of bits, while "gb" is a careless "GB".
    const bool is_careless = !prefix.empty() && prefix == lowercase(prefix);
    const std::string thing = word == "b" ? (is_careless ? "B" : "bit") : thing_named(word);
    const auto size = thing.empty() ? std::nullopt : size_of_prefix(prefix, thing);
    if (size) return thing == "bit" ? Unit{"B", *size / kBitsInByte} : Unit{thing, *size};
  }
  return std::nullopt;
}

/// With a slash for "per", and for the last letters of "Mbps" or "TFLOPS".
std::string with_slash(std::string_view written) {
  static const StringMap abbreviations{
      {"t/s", "token/s"}, {"qps", "request/s"}, {"rps", "request/s"}, {"fps", "frame/s"}};
  std::string text = replace_all(trim(written), " per ", "/");
  const std::string lower = lowercase(text);
  if (abbreviations.contains(lower)) return abbreviations.at(lower);
  if (contains(text, "/")) return text;
  if (lower == "kbps" && text[1] == 'b') return "kbit/s";
  // Networks mean bits by "gbps", and GPUs' harnesses bytes. So it is converted to neither.
  if (text == lower && lower.ends_with("bps")) return text + "/s";
  if (lower.ends_with("bps")) return text.substr(0, text.size() - 2) + "/s";
  if (lower.ends_with("flops")) return text + "/s";
  if (lower.ends_with("hz")) return text.substr(0, text.size() - 2) + "cycle/s";
  return text;
}

}  // namespace

std::optional<double> in_seconds(double value, std::string_view unit) {
  if (unit == "s") return value;
  const std::string name = lowercase(unit.ends_with('.') ? unit.substr(0, unit.size() - 1) : unit);
  // Dividing by 1000 rounds correctly, and multiplying by 0.001 does not.
  if (is_one_of(name, {"s", "sec", "secs", "second", "seconds"})) return value;
  if (is_one_of(name, {"ms", "msec", "msecs", "millis", "millisecond", "milliseconds"})) return value / 1e3;
  if (is_one_of(name, {"us", "\u00b5s", "\u03bcs", "usec", "usecs", "microsecond", "microseconds"}))
    return value / 1e6;
  if (is_one_of(name, {"ns", "nsec", "nsecs", "nanosecond", "nanoseconds"})) return value / 1e9;
  if (is_one_of(name, {"ps", "psec", "psecs", "picosecond", "picoseconds"})) return value / 1e12;
  if (is_one_of(name, {"min", "mins", "minute", "minutes"})) return value * 60;
  if (is_one_of(name, {"h", "hr", "hour", "hours"})) return value * 3600;
  return std::nullopt;
}

Unit parse_unit(std::string_view text) {
  if (text.empty() || text == "s") return {std::string(text)};
  std::vector<Unit> parts;
  for (const std::string& part : split(with_slash(text), '/'))
    parts.push_back(parse_amount(trim(part)).value_or(Unit{lowercase(trim(part))}));
  if (parts.empty()) return {};
  const bool is_inverse = parts.size() == 2 && parts.front().dimension == "s";
  if (is_inverse) std::swap(parts.front(), parts.back());
  Unit unit{parts.front().dimension, parts.front().size, is_inverse};
  for (std::size_t at = 1; at < parts.size(); ++at) {
    unit.dimension += "/" + parts[at].dimension;
    unit.size /= parts[at].size;
  }
  return unit;
}

bool is_known_unit(std::string_view text) {
  const std::string dimension = parse_unit(text).dimension;
  return is_one_of(dimension, {"s", "B"}) || dimension.ends_with("/s");
}

Conversion::Conversion(const Unit& from, const Unit& to)
    : factor_(to.is_inverse ? to.size / from.size : from.size / to.size),
      inverts_(from.is_inverse != to.is_inverse) {}

}  // namespace sweepd
