#pragma once

#include <functional>

#include "base/types.hpp"

namespace sweepd {

/// For an absolute path that must be each side's own: its place in the checkout.
using PlaceFinder = std::function<std::optional<Path>(const Path& path, bool is_program)>;

/// The job that runs `command` in `folder` of a side's checkout, with the known harnesses pointed at
/// SWEEP_OUTPUT. One word is a script. Paths that open with one of `tops` are offered to `place_of`.
std::string ab_job_script(const Strings& command, const Path& folder, const Strings& tops,
                          const PlaceFinder& place_of);

/// Whether the command starts pytest.
bool runs_pytest(const Strings& command);

}  // namespace sweepd
