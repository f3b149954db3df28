#include "results/identity/settings.hpp"

#include "base/json.hpp"
#include "base/secrets.hpp"
#include "base/text.hpp"
#include "results/identity/metric_names.hpp"
#include "results/identity/stable_names.hpp"

namespace sweepd {
namespace {

constexpr std::size_t kMostSettings = 500;

bool has_word(const Strings& words, std::initializer_list<std::string_view> choices) {
  return std::any_of(words.begin(), words.end(),
                     [&](const std::string& word) { return is_one_of(word, choices); });
}

bool is_secret_setting(const Strings& words) {
  return is_one_of(words.back(),
                   {"token", "key", "keys", "env", "environ", "environment", "argv", "cmd", "command"}) ||
         has_word(words, {"password", "secret", "header", "headers", "apikey", "auth", "authorization",
                          "cookie", "credentials"});
}

bool is_of_the_launch(const Strings& words) {
  if (is_one_of(words.back(), {"id", "uuid"}))
    return !has_word(words, {"model", "device", "gpu", "input", "x"});
  return has_word(words,
                  {"date", "datetime", "timestamp", "port", "host", "hostname", "url", "pid", "sha", "commit",
                   "branch", "workflow", "seed", "result", "log", "filename", "description", "comment"}) ||
         is_one_of(words.back(),
                   {"time", "at", "ts", "dir", "json", "version", "iteration", "iterations", "iter", "rep",
                    "repeat", "repetition", "run", "round", "trial", "sample", "attempt"}) ||
         is_one_of(join(words, "_"),
                   {"i", "index", "step", "epoch", "output_file", "output_path", "note", "partial"});
}

bool describes_workload(const std::string& key) {
  return has_word(
      words_of_name(key),
      {"rate",    "qps",   "concurrency", "burstiness", "len",     "length",  "size",     "batch",
       "bs",      "shape", "dtype",       "precision",  "dataset", "prompts", "parallel", "tp",
       "threads", "seq",   "m",           "n",          "k",       "dim",     "heads",    "variant"});
}

StringMap parse_settings(const std::string& text) {
  return text.empty() ? StringMap() : parse_json(text).get<StringMap>();
}

}  // namespace

void Settings::add(const std::string& key, const Json& value) {
  const Strings words = words_of_name(key.substr(key.rfind('.') + 1));
  if (!words.empty() && (is_secret_setting(words) || is_of_the_launch(words))) return;
  if (value.is_object()) {
    for (const auto& item : value.items())
      add(key.empty() || key == "args" ? item.key() : key + "." + item.key(), item.value());
  } else if (!words.empty() && values_.size() < kMostSettings) {
    const std::string text = value.is_string() ? value.get<std::string>() : dump_json(value);
    // One harness writes 4 where another release of it writes 4.0.
    const bool is_whole = value.is_number_float() && text.ends_with(".0");
    values_[one_line(key, 100)] = one_line(
        without_sweepd_folders(mask_url_passwords(is_whole ? text.substr(0, text.size() - 2) : text)), 200);
  }
}

void Settings::add_unless_measured(const std::string& key, const Json& value) {
  if (value.is_object()) {
    for (const auto& item : value.items())
      add_unless_measured(key.empty() ? item.key() : key + "." + item.key(), item.value());
    return;
  }
  const std::string text = value.is_string() ? value.get<std::string>() : dump_json(value);
  const bool is_figure = parse_number(text) || (value.is_array() && contains(text, "."));
  const auto is_measured = [&] {
    const MetricMeaning meaning = meaning_of(key);
    return (contains(text, ".") && text.size() > 4) || is_statistic_name(key) || meaning.is_spread ||
           meaning.better != Better::kUnknown;
  };
  if (!is_figure || describes_workload(key) || !is_measured()) add(key, value);
}

std::string Settings::text() const { return values_.empty() ? "" : dump_json(values_); }

std::string settings_scope(const std::string& job, const std::string& cell, const std::string& benchmark,
                           const std::string& variant, const std::string& metric) {
  return join({job, cell, benchmark, variant, metric}, "\n");
}

std::map<std::string, std::set<std::string>> telling_keys(const Strings& settings) {
  std::vector<StringMap> records;
  std::set<std::pair<bool, std::string>> keys;  // Those of the workload first.
  for (const std::string& text : settings) {
    for (const auto& [key, value] : records.emplace_back(parse_settings(text)))
      keys.emplace(!describes_workload(key), key);
  }
  std::map<std::string, std::set<std::string>> telling;
  Strings names(records.size());
  std::size_t told_apart = 1;
  for (const auto& [is_optional, key] : keys) {
    std::set<std::string> values;
    Strings longer = names;
    for (std::size_t at = 0; at < records.size(); ++at)
      longer[at] += *values.insert(value_or(records[at], key)).first + "\n";
    const std::size_t distinct = std::set(longer.begin(), longer.end()).size();
    if (values.size() < 2 || (is_optional && distinct == told_apart)) continue;
    telling[key] = std::move(values);
    std::tie(names, told_apart) = std::pair(std::move(longer), distinct);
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

void VariedSettings::add(const std::string& scope, const std::string& key, const Strings& values,
                         std::int64_t launches) {
  Key& known = scopes_[scope][key];
  known.launches += launches;
  for (const std::string& value : values) known.recurs |= !known.values.insert(value).second || launches > 1;
}

std::string VariedSettings::name(const std::string& scope, const std::string& variant,
                                 const std::string& settings) const {
  const auto found = scopes_.find(scope);
  if (found == scopes_.end()) return variant;
  std::string name = variant;
  for (const auto& [key, value] : parse_settings(settings)) {
    const auto varied = found->second.find(key);
    // Values that no two launches share belong to the launch, whatever their key is called.
    if (varied != found->second.end() && (varied->second.recurs || varied->second.launches < 2))
      name += formatted("{}{}={}", name.empty() ? "" : " ", key, value);
  }
  return name;
}

}  // namespace sweepd
