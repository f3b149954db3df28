// The rows that a run takes to another host. Bundles and history places are stored formats, so a column keeps
// its name and its meaning, and one that is added must have a default.
#pragma once

#include <functional>

#include "db/database.hpp"

namespace sweepd {

struct CopiedColumn {
  enum class Holds {
    kNumber,
    kText,
    kJson,
    kOwnId,   ///< The reader gives the row another.
    kId,      ///< Of a row of the table `of`.
    kProbes,  ///< JSON, with ids of attempts in it.
    kRuns,    ///< JSON, with numbers of runs in it.
  };
  const char* name = "";
  Holds holds = Holds::kNumber;
  const char* of = "";
};

struct CopiedTable {
  const char* name = "";
  /// The column that ties a row to one of the run's steps. Empty if it has `run_id` instead.
  std::string_view step_column;
  bool is_in_outline = false;
  std::vector<CopiedColumn> columns;
};

/// Each after those that it refers to. Measurements and summaries travel by their names, and are not among
/// them.
const std::vector<CopiedTable>& copied_tables();

/// Gives each run that an alert or a verdict on answers names, also in a sentence, the number that `renumber`
/// has for it. Without one, a field gets 0, and a sentence stays as it is.
void renumber_runs(Json& value, const std::function<std::optional<RunId>(RunId)>& renumber);

}  // namespace sweepd
