#pragma once

#include "results/profiles/timeline.hpp"

namespace sweepd {

struct Period {
  Nanos start = 0;
  Nanos end = 0;

  [[nodiscard]] double seconds() const { return static_cast<double>(end - start) * 1e-9; }
};

/// In order, and apart.
using Periods = std::vector<Period>;

/// Those of the thread that marks the most, since each process of a job marks its own.
Periods steps_in(const Timeline& timeline);
/// From the first GPU work to the last. The host's spans widen that if they count, or if there is no GPU
/// work.
Period whole_of(const Timeline& timeline, bool counts_host, Strings& notes);
std::optional<std::size_t> period_at(const Periods& periods, Nanos time);

/// Leaves out stubs and warm-up, and says so. `launches` counts each step's GPU work.
Periods typical_steps(const Periods& steps, const std::vector<std::size_t>& launches, Strings& notes);

}  // namespace sweepd
