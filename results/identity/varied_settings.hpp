// Which of the stored settings become part of a series' name.
#pragma once

#include <set>

#include "sweeps/spec/series_key.hpp"
#include "sweeps/spec/series_rules.hpp"

namespace sweepd {

struct TellingKey {
  std::set<std::string> values;
  std::set<std::string> implied_by;  ///< The other keys that decide its value.
};

/// The keys that tell these settings apart, each with its values. Of keys that move together, those that
/// do not describe a workload are left out.
std::map<std::string, TellingKey> telling_keys(const Strings& settings, const SettingChoices& choices = {});

/// Which settings the harness varied, over some launches.
class VariedSettings {
 public:
  /// `launches` gave `key` exactly these values.
  void add(const std::string& scope, const std::string& key, const TellingKey& found, std::int64_t launches);
  void choose(const std::string& job, const SettingChoices& choices) { choices_[job] = choices; }

  /// The stored variant, less what the user ignores, and followed by the settings that were varied in its
  /// scope.
  [[nodiscard]] std::string name(const SeriesKey& stored, const std::string& settings) const;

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
  std::map<std::string, SettingChoices> choices_;  ///< By job.
};

}  // namespace sweepd
