// What a measured job keeps, such as an autotuner's pick, is one draw of luck. If it lasted, every later
// launch would share it, and no number of rounds would show that. So it is removed before the job's next
// round.
#pragma once

#include <cstdint>
#include <string>

#include "base/json.hpp"
#include "base/types.hpp"

namespace sweepd {

struct DrawSpec {
  /// A folder that lists which job made which files. Empty where tasks run side by side, so that no file can
  /// be put down to one of them.
  Path ledger;
  std::string job;
  Strings later_jobs;
  std::string round;
  std::vector<Path> checkouts;  ///< Within the folder of the environment.
  Strings keep;                 ///< As the job has it.
  Path cache_home;              ///< The jobs' XDG_CACHE_HOME. Empty if they have their usual one.
  Path users_cache;             ///< The usual one.
  Strings kept_caches;          ///< The entries of that which the `keep` of any job names.
  Strings built_caches;         ///< The entries of that in which the config's build wrote.
  std::int64_t run_started_ns = 0;
};
SWEEPD_DECLARE_JSON(DrawSpec);

// All of these are for a process that acts as the submitter.

/// Removes the files that the job made in an earlier round, unless it only prepares for others. Links what
/// lasts into `cache_home`.
void begin_draw(const DrawSpec& draw);

/// The files that need not last: those in and below `added`, which are new in the folder of the environment,
/// and those in `cache_home`.
Strings passing_files(const DrawSpec& draw, const Path& environment, const Strings& added);

/// After a task: puts the files that no job has made before down to this one.
void note_draw(const DrawSpec& draw, const Strings& files, bool has_results);

}  // namespace sweepd
