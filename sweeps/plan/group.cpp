#include "sweeps/plan/group.hpp"

namespace sweepd {

bool may_be_interrupted(const RunSpec& spec, const Hooks& of_host) {
  return spec.hooks.setup.empty() && of_host.setup.empty();
}

}  // namespace sweepd
