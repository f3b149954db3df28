#pragma once

#include "daemon/api/views.hpp"
#include "daemon/protocol/operations.hpp"

namespace sweepd {

struct RaceTask {
  std::string config;
  std::string job;
  std::size_t cell = 0;
  int round = 1;
  bool is_fresh = false;
  SWEEPD_FIELDS(config, job, cell, round, is_fresh);
};

struct NextOfRaces {
  std::vector<RaceTask> tasks;
  ContenderCount contenders;
  Strings news;         ///< A line for each race that goes on.
  std::string failure;  ///< If every cell of a race has failed.
  SWEEPD_FIELDS(tasks, contenders, news, failure);
};

/// It reads the database with the daemon's rights, and then the run's answers with their owner's.
struct LookAtRaces : DatabaseReading {
  static constexpr auto kName = "look-at-races";
  static constexpr Seconds kTimeout{6 * 3600};
  using Reply = NextOfRaces;
  std::int64_t run = 0;
  SWEEPD_FIELDS_AFTER(DatabaseReading, run);
};

}  // namespace sweepd
