#pragma once

namespace sweepd {

struct Wiring;

/// After the other executors, as it takes any run.
void install_local_executor(Wiring& daemon);

}  // namespace sweepd
