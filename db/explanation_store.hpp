#pragma once

#include "db/database.hpp"

namespace sweepd {

struct ExplanationRow {
  RunId run = 0;  ///< That records the profiles.
  RunId of_run = 0;
  std::string answer;  ///< JSON, or empty until there is one.
};

class ExplanationStore {
 public:
  explicit ExplanationStore(Database& db) : db_(db) {}

  void save(const ExplanationRow& row);
  /// Those of a run, or the one that it records. Oldest first.
  std::vector<ExplanationRow> about(RunId run);
  bool is_awaited(RunId of_run);

 private:
  Database& db_;
};

}  // namespace sweepd
