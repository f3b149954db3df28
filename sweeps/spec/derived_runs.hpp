// Runs that are made from another run's spec. Each takes only the parts that are named here.
#pragma once

#include "sweeps/spec/spec.hpp"

namespace sweepd {

constexpr Seconds kLongestFollowUp{6 * 3600};

/// A search of the source's own workload, which publishes and uploads as that does.
RunSpec bisection_of(const RunSpec& source, BisectSpec search);

/// A run that looks into what `source` has measured. It writes only into `home`, a folder of the state
/// directory, and publishes nothing.
RunSpec follow_up_of(const RunSpec& source, Workload workload, Experiment experiment, Purpose purpose,
                     const Path& home);

/// The workload, with each job held to the search's time for one launch.
Workload workload_for_search(Workload workload, const BisectSpec& search);
/// It has no configs, since a search adds them as it goes.
Experiment experiment_for_search(const Experiment& measured);

}  // namespace sweepd
