#include "results/identity/settings.hpp"

#include "base/json.hpp"
#include "base/secrets/names.hpp"
#include "base/secrets/vault.hpp"
#include "base/text.hpp"
#include "results/identity/metric_names.hpp"
#include "results/identity/stable_names.hpp"

#include <cmath>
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

}  // namespace

bool describes_workload(const std::string& key) {
  return has_any_word(
      words_of_name(key),
      {"rate",    "qps",   "concurrency", "burstiness", "len",     "length",  "size",     "batch",
       "bs",      "shape", "dtype",       "precision",  "dataset", "prompts", "parallel", "tp",
       "threads", "seq",   "m",           "n",          "k",       "dim",     "heads",    "variant"});
}

void Settings::add(const std::string& key, const Json& value) {
  if (!value.is_object() && choices_->varies(key)) return add_named(key, value);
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
  if (words.empty() || key.starts_with(kFactMark) || holds_credential(key, value) ||
      values_.size() >= kMostSettings)
    return;
  // One harness writes 4 where another release of it writes 4.0.
  const bool is_whole = is_number && text.ends_with(".0");
  values_[one_line(key, 100)] = one_line(
      without_sweepd_folders(without_passwords(is_whole ? text.substr(0, text.size() - 2) : text)), 200);
}

bool Settings::add_unless_measured(const std::string& key, const Json& value) {
  if (value.is_object()) {
    bool has_no_figure = true;
    for (const auto& item : value.items())
      has_no_figure &= add_unless_measured(key.empty() ? item.key() : key + "." + item.key(), item.value());
    return has_no_figure;
  }
  const std::string text = text_of(value);
  const bool has_numbers = parse_number(text) || (value.is_array() && contains(text, "."));
  const bool is_figure = has_numbers && !describes_workload(key) && !choices_->varies(key) &&
                         (has_many_decimals(text) || names_figure(key));
  if (!is_figure) add(key, value);
  return !is_figure;
}

void Settings::add_chosen(const Json& record, const std::string& path) {
  if (choices_->vary.empty() || !record.is_object()) return;
  for (const auto& item : record.items()) {
    const std::string key = path + item.key();
    add_chosen(item.value(), key + ".");
    if (item.value().is_primitive() && !item.value().is_null() && choices_->varies(key))
      add_named(key, item.value());
  }
}

void Settings::add_work(const std::string& key, const Json& value) {
  if (value.is_number()) values_[kFactMark + key] = formatted("{:.6g}", value.get<double>());
  if (value.is_string()) values_[kFactMark + key] = one_line(value.get<std::string>(), 100);
}

StoredSettings::StoredSettings(const std::string& text) {
  if (text.empty()) return;
  for (const auto& [key, value] : parse_json(text).get<StringMap>()) {
    if (key.starts_with(kFactMark)) {
      facts[key.substr(1)] = value;
    } else {
      settings[key] = value;
    }
  }
}

std::string StoredSettings::text() const {
  StringMap all = settings;
  for (const auto& [key, value] : facts) all[kFactMark + key] = value;
  return all.empty() ? "" : dump_json(all);
}

std::string StoredSettings::without_facts() const { return settings.empty() ? "" : dump_json(settings); }

bool looks_chosen(const std::string& key, const Json& value) {
  if (value.is_number() && describes_workload(key)) return true;
  const Strings words = words_of_name(key);
  return !words.empty() && (value.is_boolean() || value.is_number_integer()) && !names_figure(key) &&
         meaning_of(key).better == Better::kUnknown && !is_of_the_launch(words, true);
}

bool may_be_chosen(const std::string& key, const Json& value) {
  const Strings words = last_words_of(key);
  if (words.empty() || value.is_structured() || holds_credential(key, value) ||
      is_of_the_launch(words, holds_number(value)))
    return false;
  const std::optional<double> number = parse_number(text_of(value));
  constexpr double kFinestFraction = 1024;
  return !number || std::floor(*number * kFinestFraction) == *number * kFinestFraction;
}

std::string Settings::text() const { return values_.empty() ? "" : dump_json(values_); }

Strings differing_settings(const Strings& settings) {
  std::map<std::string, Strings> values;
  std::set<std::pair<std::string, std::string>> seen;
  for (const std::string& text : settings) {
    const StoredSettings stored(text);
    for (const auto& [key, value] : stored.settings) {
      if (seen.emplace(key, blurred_name(value)).second) values[key].push_back(one_line(value, 40));
    }
  }
  Strings differing;
  for (const auto& [key, shown] : values) {
    if (shown.size() > 1) differing.push_back(formatted("{} ({})", key, join_some(shown, 3)));
  }
  return differing;
}

}  // namespace sweepd
