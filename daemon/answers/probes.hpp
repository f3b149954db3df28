#pragma once

#include "daemon/answers/messages.hpp"

namespace sweepd {

ProbeMarks mark_probes(const MarkProbes& request);

}  // namespace sweepd
