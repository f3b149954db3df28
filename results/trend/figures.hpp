#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

namespace sweepd {

struct SeriesName;

/// One series in one run.
struct Figure {
  std::size_t series = 0;
  double median = 0;
  float error = 0;  ///< Of that median, as a fraction. Below zero if the launches are too few to tell.
  const std::string* settings = nullptr;  ///< The harness's. Whoever read the figure owns them.
  const std::string* gpus = nullptr;      ///< Its main_slot(). The same name has the same address.
  const SeriesName* name = nullptr;
};

struct ConfigFigures {
  std::vector<Figure> figures;
  std::set<std::size_t> places;  ///< The jobs and cells that should have given some.
};

/// By config.
using RunFigures = std::map<std::string, ConfigFigures>;

}  // namespace sweepd
