#pragma once

// A record's settings are all stored, and those that its harness varies become part of its series. The rest
// must not: a new release of the harness adds options, and its series should go on.

#include <set>

#include "base/types.hpp"
#include "sweeps/spec/series_rules.hpp"

namespace sweepd {

/// What a record says of how it was measured.
class Settings {
 public:
  /// `choices` must outlive it.
  explicit Settings(const SettingChoices& choices) : choices_(&choices) {}

  /// An object's members count one by one. Secrets, and what only tells launches apart, are passed over.
  void add(const std::string& key, const Json& value);
  /// For keys that are the job's own business, which may as well be figures that it measured. False if it
  /// holds one.
  bool add_unless_measured(const std::string& key, const Json& value);
  /// For a key that the user has made a setting. Only a credential is passed over.
  void add_named(const std::string& key, const Json& value);
  /// Whatever the user has made a setting, at any depth of a record.
  void add_chosen(const Json& record, const std::string& path = "");
  /// How much work was done: a count, or a hash of the benchmark's source. See work.hpp.
  void add_work(const std::string& key, const Json& value);

  [[nodiscard]] bool has(const std::string& key) const { return values_.contains(key); }

  /// As it is stored: a JSON object, or nothing.
  [[nodiscard]] std::string text() const;

 private:
  const SettingChoices* choices_;
  StringMap values_;
};

/// The stored text holds more than settings. The rest never names a series, and its keys begin with this.
constexpr char kFactMark = '@';
/// The fact that says which unit of time a file gave, where no name shows it.
constexpr const char* kStatedUnit = "unit";

/// Quicker than taking the stored text apart.
inline bool has_facts(const std::string& text) {
  return text.find(std::string{'"', kFactMark}) != std::string::npos;
}

/// The stored text, taken apart.
struct StoredSettings {
  explicit StoredSettings(const std::string& text);
  [[nodiscard]] std::string text() const;
  [[nodiscard]] std::string without_facts() const;

  StringMap settings;
  StringMap facts;  ///< Without their mark.
};

/// Whether the key sounds like a size, a load or another part of what was asked for.
bool describes_workload(const std::string& key);

/// Whether a number or truth value that stands beside a figure is more likely a setting than another figure.
bool looks_chosen(const std::string& key, const Json& value);

/// Whether a key that is no setting by its name may be one after all, as it holds a text or a round number.
bool may_be_chosen(const std::string& key, const Json& value);

/// "request_rate (1, 4)", for each key that has several values among those that have it, in their order.
Strings differing_settings(const Strings& settings);

}  // namespace sweepd
