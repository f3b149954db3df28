#pragma once

// A record's settings are all stored, and those that its harness varies become part of its series. The rest
// must not: a new release of the harness adds options, and its series should go on.

#include <set>

#include "base/types.hpp"

namespace sweepd {

/// What a record says of how it was measured.
class Settings {
 public:
  /// An object's members count one by one. Secrets, and what only tells launches apart, are passed over.
  void add(const std::string& key, const Json& value);
  /// For keys that are the job's own business, which may as well be figures that it measured.
  void add_unless_measured(const std::string& key, const Json& value);
  /// For a key that the user has made a setting. Only a credential is passed over.
  void add_named(const std::string& key, const Json& value);
  /// As it is stored: a JSON object, or nothing.
  [[nodiscard]] std::string text() const;

 private:
  StringMap values_;
};

/// Whether a number or truth value that stands beside a figure is more likely a setting than another figure.
bool looks_chosen(const std::string& key, const Json& value);

struct TellingKey {
  std::set<std::string> values;
  std::set<std::string> implied_by;  ///< The other keys that decide its value.
};

/// The keys that tell these settings apart, each with its values. Of keys that move together, those that
/// do not describe a workload are left out.
std::map<std::string, TellingKey> telling_keys(const Strings& settings);

/// "request_rate (1, 4)", for each key that has several values among those that have it.
Strings differing_settings(const std::set<std::string>& settings);

/// Which settings the harness varied, over some launches.
class VariedSettings {
 public:
  /// `launches` gave `key` exactly these values.
  void add(const std::string& scope, const std::string& key, const TellingKey& found, std::int64_t launches);
  /// `variant`, followed by the settings that were varied in that scope.
  [[nodiscard]] std::string name(const std::string& scope, const std::string& variant,
                                 const std::string& settings) const;

 private:
  struct Key {
    std::int64_t launches = 0;
    std::set<std::string> values;
    std::set<std::set<std::string>> lists;  ///< The values of each launch.
    std::set<std::string> implied_by;       ///< In every launch.
    bool recurs = false;
    bool has_text = false;
    bool is_of_workload = false;
  };

  static bool is_setting(const std::map<std::string, Key>& keys, const Key& key);
  std::map<std::string, std::map<std::string, Key>> scopes_;
};

}  // namespace sweepd
