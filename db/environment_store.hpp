#pragma once

#include "db/database.hpp"

namespace sweepd {

/// What one config of a run resolved to, and what was built from that.
struct EnvironmentRow {
  std::int64_t id = 0;
  std::string config;
  std::string key;
  std::string lock;   ///< JSON.
  std::string facts;  ///< JSON.
  double setup_time = 0;
};

class EnvironmentStore {
 public:
  explicit EnvironmentStore(Database& db) : db_(db) {}

  /// Saving the same config and key again adds to its set-up time. Returns the row's id.
  std::int64_t save(RunId run, const EnvironmentRow& environment);
  std::optional<EnvironmentRow> latest(RunId run, const std::string& config);
  std::vector<EnvironmentRow> list(RunId run);
  /// Of the environments that this user's runs have a step in, or tasks left for. The run that `makes_room`
  /// for itself gives up those in which it has run nothing yet.
  Strings keys_in_use(uid_t uid, RunId makes_room);

 private:
  Database& db_;
};

}  // namespace sweepd
