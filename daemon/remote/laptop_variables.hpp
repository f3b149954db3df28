// Which of a laptop's variables go to the host. Decisions only.
#pragma once

#include "base/types.hpp"

namespace sweepd {

/// Those that are named, and those that tell a CI job for a proposed change from a nightly.
Variables variables_to_take(const Variables& own, const Strings& named);

/// For those that stay behind, and are known to affect speed. `assignments` are the values of --var.
Strings warnings_of_variables_left(const Variables& own, const Strings& named, const Strings& assignments,
                                   const std::string& host);

}  // namespace sweepd
