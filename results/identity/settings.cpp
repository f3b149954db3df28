#include "results/identity/settings.hpp"

#include "base/json.hpp"
#include "base/secrets/names.hpp"
#include "base/secrets/vault.hpp"
#include "base/text.hpp"
#include "results/identity/metric_names.hpp"
#include "results/identity/stable_names.hpp"

#include <utility>

namespace sweepd {
namespace {

constexpr std::size_t kMostSettings = 500;

/// It may hold anything, and so a secret.
bool is_catch_all(const Strings& words, bool is_number) {
  return !is_number &&
         is_one_of(words.back(), {"key", "keys", "env", "environ", "environment", "argv", "cmd", "command"});
}

/// "run_number" counts repeats, and "num_iterations" sets how many there are.
bool is_counter(Strings words) {
  if (words.size() > 1 && is_one_of(words.back(), {"number", "num", "no", "idx", "index", "id"}))
    words.pop_back();
  return !has_any_word(words, {"num", "n", "max", "min", "warmup", "per"}) &&
         is_one_of(words.back(), {"iteration", "iter", "rep", "repeat", "repetition", "run", "round", "trial",
                                  "sample", "attempt"});
}

bool is_of_the_launch(const Strings& words, bool is_number) {
  if (is_counter(words)) return true;
  if (is_one_of(words.back(), {"id", "uuid"}))
    return words.size() == 1 || has_any_word(words, {"request", "job", "task", "trace", "session", "process",
                                                     "thread", "launch", "worker", "workflow", "build"});
  if (is_number && is_one_of(join(words, "_"), {"i", "idx", "index", "step", "epoch", "iterations"}))
    return true;
  return has_any_word(words, {"date", "datetime", "timestamp", "port", "host", "hostname", "url", "pid",
                              "sha", "commit", "branch", "workflow", "seed", "result", "filename",
                              "description", "comment"}) ||
         is_one_of(words.back(), {"time", "at", "ts", "dir", "json", "log"}) ||
         is_one_of(join(words, "_"),
                   {"output_file", "output_path", "log_file", "log_path", "note", "partial"});
}

bool describes_workload(const std::string& key) {
  return has_any_word(
      words_of_name(key),
      {"rate",    "qps",   "concurrency", "burstiness", "len",     "length",  "size",     "batch",
       "bs",      "shape", "dtype",       "precision",  "dataset", "prompts", "parallel", "tp",
       "threads", "seq",   "m",           "n",          "k",       "dim",     "heads",    "variant"});
}

Strings last_words_of(const std::string& key) { return words_of_name(key.substr(key.rfind('.') + 1)); }

bool holds_number(const Json& value) {
  return value.is_number() || (value.is_string() && parse_number(value.get_ref<const std::string&>()));
}

bool names_figure(const std::string& key) {
  const MetricMeaning meaning = meaning_of(key);
  return is_statistic_name(key) || meaning.is_spread || meaning.quantity == Quantity::kTime ||
         meaning.quantity == Quantity::kRate;
}

std::string text_of(const Json& value) {
  return value.is_string() ? value.get<std::string>() : dump_json(value);
}

bool holds_credential(const std::string& key, const Json& value) {
  return names_credential(key.substr(key.rfind('.') + 1), value.is_structured() ? "" : text_of(value));
}

/// Of keys that move together, the one that comes first names the series.
int precedence_of(const std::string& key) {
  return describes_workload(key) ? 0 : meaning_of(key).better == Better::kUnknown ? 1 : 2;
}

/// Whether records that agree in `by` always agree in `key`.
bool is_implied(const std::vector<StringMap>& records, const std::string& key, const std::string& by) {
  StringMap seen;
  return std::all_of(records.begin(), records.end(), [&](const StringMap& record) {
    return seen.try_emplace(value_or(record, by), value_or(record, key)).first->second ==
           value_or(record, key);
  });
}

StringMap parse_settings(const std::string& text) {
  return text.empty() ? StringMap() : parse_json(text).get<StringMap>();
}

}  // namespace

void Settings::add(const std::string& key, const Json& value) {
  const Strings words = last_words_of(key);
  const bool is_number = holds_number(value);
  if (holds_credential(key, value) ||
      (!words.empty() && (is_catch_all(words, is_number) || is_of_the_launch(words, is_number))))
    return;
  if (!value.is_object()) return add_named(key, value);
  for (const auto& item : value.items())
    add(key.empty() || key == "args" ? item.key() : key + "." + item.key(), item.value());
}

void Settings::add_named(const std::string& key, const Json& value) {
  const Strings words = last_words_of(key);
  const bool is_number = holds_number(value);
  const std::string text = text_of(value);
  if (words.empty() || holds_credential(key, value) || values_.size() >= kMostSettings) return;
  // One harness writes 4 where another release of it writes 4.0.
  const bool is_whole = is_number && text.ends_with(".0");
  values_[one_line(key, 100)] = one_line(
      without_sweepd_folders(without_passwords(is_whole ? text.substr(0, text.size() - 2) : text)), 200);
}

void Settings::add_unless_measured(const std::string& key, const Json& value) {
  if (value.is_object()) {
    for (const auto& item : value.items())
      add_unless_measured(key.empty() ? item.key() : key + "." + item.key(), item.value());
    return;
  }
  const std::string text = text_of(value);
  const bool is_figure = parse_number(text) || (value.is_array() && contains(text, "."));
  if (!is_figure || describes_workload(key) || !(has_many_decimals(text) || names_figure(key)))
    add(key, value);
}

bool looks_chosen(const std::string& key, const Json& value) {
  if (value.is_number() && describes_workload(key)) return true;
  const Strings words = words_of_name(key);
  return !words.empty() && (value.is_boolean() || value.is_number_integer()) && !names_figure(key) &&
         meaning_of(key).better == Better::kUnknown && !is_of_the_launch(words, true);
}

std::string Settings::text() const { return values_.empty() ? "" : dump_json(values_); }

std::map<std::string, TellingKey> telling_keys(const Strings& settings) {
  std::vector<StringMap> records;
  std::set<std::pair<int, std::string>> keys;
  for (const std::string& text : settings) {
    for (const auto& [key, value] : records.emplace_back(parse_settings(text)))
      keys.emplace(precedence_of(key), key);
  }
  std::map<std::string, TellingKey> telling;
  Strings names(records.size());
  std::size_t told_apart = 1;
  for (const auto& [precedence, key] : keys) {
    std::set<std::string> values;
    Strings longer = names;
    for (std::size_t at = 0; at < records.size(); ++at)
      longer[at] += *values.insert(value_or(records[at], key)).first + "\n";
    const std::size_t distinct = std::set(longer.begin(), longer.end()).size();
    if (values.size() < 2 || (precedence > 0 && distinct == told_apart)) continue;
    telling[key].values = std::move(values);
    names = std::move(longer);
    told_apart = distinct;
  }
  for (auto& [key, found] : telling) {
    for (const auto& other : telling) {
      if (other.first != key && is_implied(records, key, other.first)) found.implied_by.insert(other.first);
    }
  }
  return telling;
}

Strings differing_settings(const std::set<std::string>& settings) {
  std::map<std::string, StringMap> values;
  for (const std::string& text : settings) {
    for (const auto& [key, value] : parse_settings(text)) values[key].emplace(blurred_name(value), value);
  }
  Strings differing;
  for (const auto& [key, by_blurred] : values) {
    Strings shown;
    for (const auto& [blurred, value] : by_blurred) shown.push_back(one_line(value, 40));
    if (shown.size() > 1) differing.push_back(formatted("{} ({})", key, join_some(shown, 3)));
  }
  return differing;
}

void VariedSettings::add(const std::string& scope, const std::string& key, const TellingKey& found,
                         std::int64_t launches) {
  Key& known = scopes_[scope][key];
  if (known.launches == 0) {
    known.implied_by = found.implied_by;
    known.is_of_workload = describes_workload(key);
  }
  std::erase_if(known.implied_by, [&](const std::string& by) { return !found.implied_by.contains(by); });
  known.launches += launches;
  known.lists.insert(found.values);
  for (const std::string& value : found.values) {
    known.recurs |= !known.values.insert(value).second || launches > 1;
    known.has_text |= !value.empty() && !parse_number(value);
  }
}

bool VariedSettings::is_setting(const std::map<std::string, Key>& keys, const Key& key) {
  constexpr std::size_t kLaunchesForEachList = 4;
  // One that a steady key implies, such as a tuned block size or a path, would only part the sides.
  const bool is_redundant =
      std::any_of(key.implied_by.begin(), key.implied_by.end(), [&](const std::string& name) {
        const Key& by = keys.at(name);
        return by.lists.size() == 1 && (key.lists.size() > 1 || key.launches < by.launches);
      });
  if (is_redundant) return false;
  // A reading, such as a temperature, gives other values from launch to launch, though some of them recur.
  return key.lists.size() == 1 ||
         (key.recurs && (key.is_of_workload || key.has_text ||
                         std::cmp_less_equal(key.lists.size() * kLaunchesForEachList, key.launches)));
}

std::string VariedSettings::name(const std::string& scope, const std::string& variant,
                                 const std::string& settings) const {
  const auto found = scopes_.find(scope);
  if (found == scopes_.end()) return variant;
  std::string name = variant;
  for (const auto& [key, value] : parse_settings(settings)) {
    const auto varied = found->second.find(key);
    if (varied != found->second.end() && is_setting(found->second, varied->second))
      name += formatted("{}{}={}", name.empty() ? "" : " ", key, value);
  }
  return name;
}

}  // namespace sweepd
