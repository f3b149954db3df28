#pragma once

#include <set>

#include "results/stats/samples.hpp"
#include "sweeps/plan/bisect/line_search.hpp"
#include "sweeps/spec/spec.hpp"

namespace sweepd {

struct BisectedTest {
  std::string name;  ///< Short, as TorchBench writes it.
  Series series;
  std::map<std::string, double> values;  ///< The median at each point.
  double stretch = 1;  ///< Its costs are divided by this, which gives it a threshold of its own.
};

struct Conclusion {
  Findings findings;
  std::vector<BisectedTest> tests;
  std::string cut_short;  ///< What ended it early, if anything did.
  std::size_t runs = 0;
  std::size_t builds = 0;
  std::set<std::string> unbuildable;
};

/// TorchBench's result.json, with sweepd's keys after its own.
std::string bisection_json(std::int64_t run, const RunSpec& spec, const Conclusion& conclusion);

}  // namespace sweepd
