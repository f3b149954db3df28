#pragma once

#include "db/database.hpp"
#include "sweeps/plan/bisect/evidence.hpp"

namespace sweepd {

struct BisectionRow {
  std::vector<Probe> probes;  ///< Round N measures the Nth.
  std::string progress;
  std::string result;
  std::string report;
};

class BisectionStore {
 public:
  explicit BisectionStore(Database& db) : db_(db) {}

  /// Empty for a run that is no bisection, or has not begun.
  BisectionRow get(RunId run);
  void save(RunId run, const BisectionRow& row);

 private:
  Database& db_;
};

}  // namespace sweepd
