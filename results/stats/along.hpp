// Lines up the series that differ only in some keys, of the matrix or of their variants.
#pragma once

#include <set>

#include "results/stats/samples.hpp"

namespace sweepd {

/// A job's cell, whether or not it gave any value.
struct PlannedCell {
  std::string job;
  std::string name;
  std::string matrix;  ///< JSON.
  int shard = 1;
};

struct Station {
  std::string value;                  ///< JSON. Along several keys, an object.
  std::optional<std::size_t> series;  ///< Absent if no config has a value here.
  std::string cell;
};

struct Lineup {
  Series common;  ///< Without the key, and what follows it.
  std::vector<Station> stations;
  Strings followers;  ///< Settings that change with the key.
};

/// The keys of the matrices, and then those of the variants, that have more than one value.
Strings varied_keys(const std::vector<Series>& series, const std::vector<PlannedCell>& cells);

/// A key of a job's matrix goes before a setting of the same name.
std::vector<Lineup> line_up(const std::vector<Series>& series, const std::vector<PlannedCell>& cells,
                            const Strings& keys);

}  // namespace sweepd
