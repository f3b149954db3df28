#pragma once

#include <map>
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
  std::size_t failed = 0;  ///< The launches of its job and cell that did not give it.
};

struct ConfigFigures {
  std::vector<Figure> figures;
  /// The jobs and cells that should have given some, each with its launches, or 0 if those are not known.
  std::map<std::size_t, std::size_t> places;
};

/// By config.
using RunFigures = std::map<std::string, ConfigFigures>;

}  // namespace sweepd
