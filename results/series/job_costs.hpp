#pragma once

#include <set>

#include "results/measurement.hpp"
#include "results/stats/samples.hpp"

namespace sweepd {

inline bool is_cost_of_job(const SeriesKey& key) {
  return is_cost_of_job(key.job, key.benchmark, key.metric);
}

/// A job's own time and memory are what it measures only for as long as it gives no result.
class PlacesWithResults {
 public:
  void note(const Series& measured) {
    if (!is_cost_of_job(measured)) places_.insert(measured.place);
  }
  [[nodiscard]] bool replace(const Series& series) const {
    return is_cost_of_job(series) && places_.contains(series.place);
  }

 private:
  std::set<std::size_t> places_;
};

}  // namespace sweepd
