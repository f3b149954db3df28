#include "daemon/intake/feature.hpp"
#include "daemon/intake/read_sweep.hpp"
#include "daemon/intake/sweep_secrets.hpp"
#include "daemon/protocol/operations.hpp"
#include "sweeps/read/sweep_reader.hpp"

namespace sweepd {

void add_intake_operations(Operations& operations) {
  operations.add(+[](const ReadSweep& asked) { return read_and_pin(asked, read_sweep); });
  operations.add(find_passwords);
}

}  // namespace sweepd
