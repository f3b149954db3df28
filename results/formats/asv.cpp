// The results of airspeed velocity, in versions 1 and 2.

#include "base/json.hpp"
#include "base/text.hpp"
#include "results/formats/figures.hpp"
#include "results/formats/formats.hpp"
#include "results/identity/settings.hpp"
#include "results/identity/variant.hpp"

namespace sweepd {
namespace {

bool is_asv(const Json& record) {
  return member(record, "results").is_object() &&
         (member(record, "result_columns").is_array() ||
          (member(record, "version") == 1 && record.contains("commit_hash")));
}

/// The combination of that number. The last parameter varies fastest.
std::string asv_variant(const Json& parameters, std::size_t number) {
  std::vector<const Json*> chosen;
  for (auto values = parameters.rbegin(); values != parameters.rend(); ++values) {
    chosen.insert(chosen.begin(), &values->at(number % values->size()));
    number /= values->size();
  }
  std::string variant;
  for (std::size_t at = 0; at < chosen.size(); ++at)
    add_to_variant(variant, formatted("param{}", at + 1), *chosen[at]);
  return variant;
}

Measurement asv_measurement(const Readings& readings, const std::string& name) {
  const std::string function = lowercase(name.substr(name.rfind('.') + 1));
  if (function.starts_with("time")) return {name};
  if (function.starts_with("peakmem")) return {name, "peak_memory", 0, "B"};
  if (function.starts_with("mem")) return {name, "memory", 0, "B"};
  // The name of its module, such as "time_units", says nothing of what it tracks.
  Measurement tracked = readings.interpret({name.substr(name.rfind('.') + 1), "value"});
  tracked.benchmark = name;
  return tracked;
}

/// `version` is a hash of the benchmark's source.
void read_asv_row(const std::string& name, const Json& values, const Json& parameters, const Json& version,
                  Settings settings, Readings& readings) {
  Measurement common = asv_measurement(readings, name);
  settings.add_work("version", version);
  common.settings = settings.text();
  if (!values.is_array()) return readings.drop(common, "it failed, or was skipped");
  std::size_t combinations = 1;
  for (const Json& choices : parameters)
    combinations = std::min(combinations * (choices.is_array() ? choices.size() : 0), values.size() + 1);
  if (combinations != values.size())
    fail(Fault::kInput, "the values of '{}' do not match its parameters", one_line(name, 80));
  for (std::size_t at = 0; at < values.size(); ++at) {
    common.variant = asv_variant(parameters, at);
    common.record = ++readings.records;
    if (values[at].is_null()) {
      readings.drop(common, "it failed, or was skipped");
    } else {
      readings.add(common, values[at]);
    }
  }
}

/// A result is a number, or an object with a list of them.
void read_first_version(const Json& record, const Settings& settings, Readings& readings) {
  for (const auto& [name, row] : record.at("results").get_ref<const Json::object_t&>()) {
    const Json& result = row.is_object() ? member(row, "result") : row;
    read_asv_row(name, result.is_number() ? Json::array({result}) : result, member(row, "params"),
                 member(member(record, "benchmark_version"), name.c_str()), settings, readings);
  }
}

void read_asv(const Json& record, const ReaderContext& context) {
  Settings settings = context.readings.new_settings();
  if (record.contains("env_name")) settings.add("env_name", record.at("env_name"));
  const Json& columns = member(record, "result_columns");
  if (!columns.is_array()) return read_first_version(record, settings, context.readings);
  for (const auto& [name, row] : record.at("results").get_ref<const Json::object_t&>()) {
    const auto cell = [&columns, &cells = row](const char* column) {
      const auto at =
          static_cast<std::size_t>(std::find(columns.begin(), columns.end(), column) - columns.begin());
      return cells.is_array() && at < std::min(cells.size(), columns.size()) ? cells[at] : Json();
    };
    read_asv_row(name, cell("result"), cell("params"), cell("version"), settings, context.readings);
  }
}

}  // namespace

const JsonFormat kAsvFormat{"asv", is_asv, read_asv};

}  // namespace sweepd
