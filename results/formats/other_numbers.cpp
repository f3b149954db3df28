#include "results/formats/other_numbers.hpp"

#include <unordered_set>

#include "base/json.hpp"
#include "base/text.hpp"
#include "results/formats/lenient_json.hpp"
#include "results/identity/variant.hpp"

namespace sweepd {
namespace {

void count_numbers(const Json& value, const std::string& path, const std::unordered_set<double>& taken,
                   std::map<std::string, std::size_t>& counts) {
  constexpr std::size_t kMostPaths = 500;
  if (value.is_number() && !taken.contains(value.get<double>()))
    ++counts[counts.size() < kMostPaths || counts.contains(path) ? path : "elsewhere"];
  if (!value.is_structured()) return;
  for (const auto& item : value.items())
    count_numbers(item.value(), path + "/" + (value.is_array() ? "*" : item.key()), taken, counts);
}

}  // namespace

// Readers are not asked what they pass over, as one that forgets a figure would forget to say so too.
std::map<std::string, std::size_t> other_numbers_in(const NamedText& file) {
  std::map<std::string, std::size_t> counts;
  if (!trim(file.text).starts_with('{') &&
      !(trim(file.text).starts_with('[') && contains(file.name, ".json")))
    return counts;
  std::unordered_set<double> taken;
  const auto take_text = [&](const std::string& text) {
    if (const auto number = parse_number(text)) taken.insert(*number);
  };
  const auto take_settings = [&](const Measurement& measurement) {
    const StoredSettings stored(measurement.settings);
    for (const auto& [key, text] : stored.settings) take_text(text);
    for (const auto& [key, text] : parts_of_variant(measurement.variant)) take_text(text);
  };
  read_result_text(file.name, file.text,
                   {.sink = take_settings, .on_number = [&](double value) { taken.insert(value); }});
  for_each_json_record(file.text, [&](const Json& record) { count_numbers(record, "", taken, counts); });
  return counts;
}

}  // namespace sweepd
