// sweepd's own records: {"benchmark": "gemm", "value": 0.0013}, with optional metric, unit and better.

#include "base/json.hpp"
#include "base/text.hpp"
#include "results/extract/rule_matches.hpp"
#include "results/formats/formats.hpp"
#include "results/identity/metric_names.hpp"
#include "results/identity/settings.hpp"

namespace sweepd {
namespace {

bool is_native_record(const Json& record) {
  const auto benchmark = record.find("benchmark");
  return benchmark != record.end() && benchmark->is_primitive() && record.contains("value");
}

/// Other keys are the job's own business, but "units" would leave milliseconds to be read as seconds.
void note_near_miss(const Json& record, const std::string& key, Readings& readings) {
  for (const std::string wanted : {"unit", "better", "metric"}) {
    if (!record.contains(wanted) && contains(lowercase(key), wanted))
      readings.doubt(formatted(R"("{}" is not read; did you mean "{}"?)", one_line(key, 40), wanted));
  }
}

void read_native_record(const Json& record, const ReaderContext& context) {
  Readings& readings = context.readings;
  NamedMetric named{std::string(trim(text_member(record, "benchmark"))), text_member(record, "metric"),
                    std::string(trim(text_member(record, "unit")))};
  if (named.benchmark.empty()) fail(Fault::kInput, "\"benchmark\" is empty; give each record a name");
  // As `results --json` writes it. Beside a `direction` of "unknown", 0.2.0 wrote "lower".
  if (!is_one_of(text_member(record, "better"), {"", "unknown"}) && member(record, "direction") != "unknown")
    named.better = parse_better(text_member(record, "better"));
  Measurement measurement = own_measurement(readings, std::move(named));
  Settings settings = context.readings.new_settings();
  std::string failure;
  const auto is_outcome = [&](const std::string& key, const Json& value) {
    const std::string text = value.is_string() ? value.get<std::string>() : dump_json(value);
    if (marks_failure(key, text)) failure = formatted("{}: {}", key, text);
    return tells_outcome(key);
  };
  for (const auto& item : record.items()) {
    const std::string& key = item.key();
    if (is_one_of(key, {"benchmark", "value", "unit", "better", "metric", "direction", "main", kGroupsKey}))
      continue;
    note_near_miss(record, key, readings);
    if (!is_outcome(key, item.value())) add_own_key(key, item.value(), measurement, settings, readings);
  }
  for (const auto& group : member(record, kGroupsKey).items()) {
    note_near_miss(record, group.key(), readings);
    if (!is_outcome(group.key(), group.value())) settings.add_named(group.key(), group.value());
  }
  measurement.settings = settings.text();
  if (failure.empty()) {
    readings.add(std::move(measurement), record.at("value"));
  } else {
    readings.fail_all_repeats(std::move(measurement), failure);
  }
}

}  // namespace

Measurement own_measurement(const Readings& readings, NamedMetric named) {
  Measurement measurement = readings.interpret(std::move(named));
  if (measurement.unit.empty() && meaning_of(measurement.metric).quantity == Quantity::kTime)
    measurement.unit = "s";
  return measurement;
}

void add_own_key(const std::string& key, const Json& value, const Measurement& of, Settings& settings,
                 Readings& readings) {
  constexpr std::size_t kMostWatched = 10'000;
  if (!settings.add_unless_measured(key, value))
    readings.pass_over(
        of.benchmark + " " + key,
        "only \"value\" is read; give this a record of its own, or name it under 'settings.vary'");
  if (settings.has(key) || !may_be_chosen(key, value) || readings.rules.settings.ignores(key)) return;
  const Strings name{of.key().text(), key};
  if (readings.unread_keys.size() < kMostWatched) readings.unread_keys.try_emplace(name, dump_json(value));
  const auto first = readings.unread_keys.find(name);
  if (first != readings.unread_keys.end() && first->second != dump_json(value))
    readings.doubt(
        formatted("'{0}' is not taken for a setting, so records of '{1}' that differ only in it count as "
                  "repeats; give the job "
                  "'settings: {{vary: [{0}]}}', or 'ignore'",
                  one_line(key, 60), one_line(of.benchmark, 60)));
}

bool marks_failure(const std::string& key, const std::string& value) {
  const std::string name = join(words_of_name(key), "_");
  const std::string text = lowercase(trim(value));
  const auto number = parse_number(text);
  if (is_one_of(text, {"", "null", "none"})) return false;
  if (is_one_of(name, {"exit_code", "exit_status", "returncode", "return_code", "rc"}))
    return number.value_or(0) != 0;
  if (is_one_of(name, {"failed", "oom", "crashed", "timed_out", "skipped", "killed"}))
    return is_one_of(text, {"true", "yes", "1"});
  if (is_one_of(name, {"ok", "success", "succeeded", "passed", "correct", "valid"}))
    return is_one_of(text, {"false", "no", "0"});
  // A number under "error" is as likely to be a residual.
  if (is_one_of(name, {"error", "err", "error_msg", "error_message", "exception", "traceback", "failure"}))
    return !number && !is_one_of(text, {"false", "no", "ok", "-", "n/a"});
  return is_one_of(name, {"status", "outcome", "result"}) && !text.starts_with("no_") &&
         !text.starts_with("no ") &&
         contains_any(text, {"fail", "error", "oom", "out of memory", "timeout", "timed", "crash", "skip",
                             "kill", "abort", "cancel", "invalid", "exception", "unsupported"});
}

bool tells_outcome(const std::string& key) {
  return marks_failure(key, "failed") || marks_failure(key, "1") || marks_failure(key, "0");
}

const JsonFormat kNativeFormat{"sweepd", is_native_record, read_native_record};

}  // namespace sweepd
