#pragma once

#include <functional>

#include "results/stats/samples.hpp"

namespace sweepd {

/// The series that any geometric mean but TorchBench's is taken over, as indexes in their order. It chooses
/// among those that are `usable`, which says whether the sides have positive values of one.
///
/// Left out are a metric whose direction is unknown, a pass rate, an error rate, and a job's own memory. So
/// are the other metrics of a benchmark that has a time or a rate, as they would water its change down.
std::vector<std::size_t> series_for_mean(const std::vector<Series>& series,
                                         const std::function<bool(std::size_t index)>& usable);

/// How many benchmarks those series are of.
std::size_t count_benchmarks(const std::vector<Series>& series, const std::vector<std::size_t>& chosen);

}  // namespace sweepd
