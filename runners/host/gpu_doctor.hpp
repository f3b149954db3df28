#pragma once

#include "runners/host/doctor.hpp"

namespace sweepd {

/// The doctor's findings about the driver and each card.
std::vector<Finding> examine_gpus(const DoctorRequest& request);

}  // namespace sweepd
