#include "results/identity/varied_settings.hpp"

#include <algorithm>
#include <utility>

#include "base/format.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "results/identity/metric_names.hpp"
#include "results/identity/settings.hpp"
#include "results/identity/variant.hpp"
#include "results/identity/work.hpp"

namespace sweepd {
namespace {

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

/// A key that the user varies comes before all others, so that those which move with it stay out of the name.
int precedence_of(const std::string& key, const SettingChoices& choices) {
  return choices.varies(key) ? -1 : precedence_of(key);
}

/// vLLM does not record the lengths that it was asked for. So where nothing else tells records apart, and
/// those that it measured plainly differ, these must do. `names` are what else does, and get longer.
void add_telling_lengths(const std::vector<StringMap>& facts, Strings& names,
                         std::map<std::string, TellingKey>& telling) {
  for (const char* key : {kInputLength, kOutputLength}) {
    std::map<std::string, std::set<std::string>> by_name;
    std::set<std::string> all;
    for (std::size_t at = 0; at < facts.size(); ++at) {
      if (facts[at].contains(key)) by_name[names[at]].insert(*all.insert(facts[at].at(key)).first);
    }
    if (std::ranges::all_of(by_name, [](const auto& entry) { return are_one_length(entry.second); }))
      continue;
    for (std::size_t at = 0; at < facts.size(); ++at)
      names[at] += nominal_length(all, value_or(facts[at], key)) + "\n";
    telling[kFactMark + std::string(key)].values = std::move(all);
  }
}

/// A part that has no key, such as SGLang's tag, is found by its value among the settings.
std::string without_ignored(const std::string& variant, const StringMap& settings,
                            const SettingChoices& choices) {
  std::string kept;
  bool has_changed = false;
  for (const auto& [key, value] : parts_of_variant(variant)) {
    std::string words = " " + value + " ";
    for (const auto& [name, text] : key.empty() ? settings : StringMap()) {
      if (choices.ignores(name)) words = replace_all(words, formatted(" {} ", text), " ");
    }
    const std::string rest(!key.empty() && choices.ignores(key) ? "" : trim(words));
    has_changed |= rest != value;
    add_to_variant(kept, key, rest);
  }
  return has_changed ? kept : variant;
}

}  // namespace

std::map<std::string, TellingKey> telling_keys(const Strings& settings, const SettingChoices& choices) {
  std::vector<StringMap> records;
  std::set<std::pair<int, std::string>> keys;
  std::vector<StringMap> facts;
  for (const std::string& text : settings) {
    StoredSettings stored(text);
    for (const auto& [key, value] : stored.settings) {
      if (!choices.ignores(key)) keys.emplace(precedence_of(key, choices), key);
    }
    records.push_back(std::move(stored.settings));
    facts.push_back(std::move(stored.facts));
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
  add_telling_lengths(facts, names, telling);
  return telling;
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

std::string VariedSettings::name(const SeriesKey& stored, const std::string& settings) const {
  static const SettingChoices no_choices;
  static const std::map<std::string, Key> no_keys;
  const auto scope = settings.empty() ? scopes_.end() : scopes_.find(stored.text());
  const auto chosen = choices_.find(stored.job);
  if (scope == scopes_.end() && chosen == choices_.end()) return stored.variant;
  const std::map<std::string, Key>& keys = scope == scopes_.end() ? no_keys : scope->second;
  const SettingChoices& choices = chosen == choices_.end() ? no_choices : chosen->second;

  const StoredSettings own(settings);
  std::string name = without_ignored(stored.variant, own.settings, choices);
  const auto add = [&](const std::string& key, const std::string& value) {
    name += formatted("{}{}={}", name.empty() ? "" : " ", key, value);
  };
  for (const auto& [key, value] : own.facts) {
    const auto varied = keys.find(kFactMark + key);
    if (varied != keys.end() && !choices.ignores(key)) add(key, nominal_length(varied->second.values, value));
  }
  for (const auto& [key, value] : own.settings) {
    const auto varied = keys.find(key);
    if (choices.varies(key) ||
        (varied != keys.end() && !choices.ignores(key) && is_setting(keys, varied->second)))
      add(key, value);
  }
  return name;
}

}  // namespace sweepd
