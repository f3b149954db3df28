#include "results/series/label.hpp"

#include <re2/re2.h>
#include <cmath>

#include "base/json.hpp"
#include "base/text.hpp"
#include "results/identity/metric_names.hpp"
#include "results/identity/stable_names.hpp"
#include "results/identity/variant.hpp"
#include "results/identity/work.hpp"
#include "results/series/units.hpp"

namespace sweepd {
namespace {

/// By the variants that the readers of such formats give.
bool is_named_after_model(const std::string& variant) {
  static const RE2 form(
      R"((^| )(request_rate|rate|concurrency|strategy|n_depth)=|^(vLLM benchmark|Offline|Server|SingleStream|MultiStream)\b)");
  return !variant.empty() && RE2::PartialMatch(variant, form);
}

/// vLLM records its number of prompts, and not their length. SGLang and AIPerf do the opposite.
bool are_lengths_measured(const std::string& settings) { return contains(settings, R"("num_prompts")"); }

/// The last part of a variant of 0.2.0, if it is a measured amount: " input_len=1024" or " completed=16".
std::string measured_part(const StoredSeries& stored) {
  const std::string& variant = stored.series.variant;
  if (!contains(variant, "request_rate=")) return "";
  const std::string last = variant.substr(std::min(variant.rfind(' '), variant.size()));
  return last.starts_with(" completed=") ||
                 (last.starts_with(" input_len=") && are_lengths_measured(stored.settings))
             ? last
             : "";
}

/// LoadGen has written "90th", "90.0th" and "90.00" before "percentile".
std::string metric_for_matching(const std::string& metric) {
  static const RE2 percentile(R"(^(\d+)(?:(\.[1-9])0*|\.0+)?(?:th)?_percentile)");
  std::string name = without_unit(metric);
  if (!name.empty() && is_digit(name.front())) RE2::Replace(&name, percentile, R"(\1\2_percentile)");
  return name;
}

/// Without dates and the like. One release of AIPerf says "rate".
StringMap parts_for_matching(const Label& label) {
  StringMap parts;
  for (const auto& [key, value] : parts_of_variant(blurred_name(label.given.variant)))
    parts[key == "rate" ? "request_rate" : key] = value;
  return parts;
}

std::optional<double> distance_of_amounts(const std::string& one, const std::string& other) {
  const double distance =
      std::abs(std::log(parse_amount_of_work(one).value_or(NAN) / parse_amount_of_work(other).value_or(NAN)));
  return distance <= std::log(kPlainlyDifferent) ? std::optional(distance) : std::nullopt;
}

/// Nothing if `other` contradicts a part of `one`'s variant, in its own or in its settings.
std::optional<double> distance_from(const Label& one, const Label& other) {
  const StringMap parts = parts_for_matching(other);
  const StoredSettings stored(other.settings);
  double sum = 0;
  for (const auto& [key, value] : parts_for_matching(one)) {
    const std::string own = value_or(parts, key, value_or(stored.settings, key, value_or(stored.facts, key)));
    if (own == value || (own.empty() && !key.empty())) continue;
    const bool is_measured =
        key == kCompleted || (is_one_of(key, {kInputLength, kOutputLength}) &&
                              (are_lengths_measured(one.settings) || !parts.contains(key)));
    const auto distance = is_measured ? distance_of_amounts(value, own) : std::nullopt;
    if (!distance) return std::nullopt;
    sum += *distance;
  }
  return sum;
}

/// Of two files that differ in nothing else, the one with the same lengths is the nearer.
double count_of_other_lengths(const Label& one, const Label& other) {
  const StringMap own = StoredSettings(one.settings).facts;
  const StringMap others = StoredSettings(other.settings).facts;
  double count = 0;
  for (const char* key : {kInputLength, kOutputLength})
    count +=
        own.contains(key) && others.contains(key) && !are_one_length({own.at(key), others.at(key)}) ? 1 : 0;
  return count;
}

}  // namespace

Label::Label(const StoredSeries& stored, const std::string& unit, const Renames& renames)
    : SeriesName{stored.series.key(), stored.series.key(), unit.empty()},
      dimension(parse_unit(unit.empty() ? stored.series.unit : unit).dimension),
      is_model(is_named_after_model(stored.series.variant)),
      asked_variant(stored.varied),
      settings(settings_with_work(stored)) {
  given.variant = stored.varied;
  given.benchmark = without_sweepd_folders(given.benchmark);
  if (const std::string measured = measured_part(stored); !measured.empty())
    asked_variant = replace_all(asked_variant, measured, "");
  shown.variant = asked_variant;
  shown.benchmark = renamed(renames, given.benchmark);

  SeriesKey key = blurred_key(shown, stored.folder);
  benchmark = key.benchmark = is_nameless(key.metric) ? without_unit(key.benchmark) : key.benchmark;
  metric = key.metric = metric_for_matching(key.metric);
  family = key.text() + "\n" + dimension;

  stated_unit = unit;
  if (unit != "s") return;
  const std::string named = given.metric == "time"
                                ? ""
                                : meaning_of(is_nameless(given.metric) ? given.benchmark : given.metric).unit;
  stated_unit = value_or(StoredSettings(settings).facts, kStatedUnit, named);
  if (stated_unit->empty()) stated_unit.reset();
}

std::string settings_with_work(const StoredSeries& stored) {
  const std::string measured = measured_part(stored);
  if (measured.empty()) return stored.settings;
  const auto [key, value] = parts_of_variant(measured).front();
  StoredSettings settings(stored.settings);
  settings.facts[key] = key == kCompleted ? value : kRounded + value;
  return settings.text();
}

std::string stored_length(const Label& label) {
  const std::string length = label.asked_variant == label.given.variant
                                 ? ""
                                 : value_or(StoredSettings(label.settings).facts, kInputLength);
  return length.starts_with(kRounded) ? length : "";
}

std::optional<double> distance_between(const Label& one, const Label& other) {
  const bool do_units_fit = one.dimension == other.dimension || (one.lacks_unit && other.stated_unit) ||
                            (other.lacks_unit && one.stated_unit);
  const std::optional<double> there = do_units_fit ? distance_from(one, other) : std::nullopt;
  const std::optional<double> back = there ? distance_from(other, one) : std::nullopt;
  return there && back ? std::optional(*there + *back + count_of_other_lengths(one, other)) : std::nullopt;
}

}  // namespace sweepd
