#pragma once

#include "envmgr/venv/pip_input.hpp"

// Resolving needs pip 22.2, and Ubuntu 22.04 and RHEL 9 come with older ones, as do some configs.
namespace sweepd {

/// Whether a pip of this version has `--report`.
bool can_report(const std::string& version);
bool is_recent_pip_wheel(const Path& file);

/// The wheel to run in place of the environment's own pip, which is left to its jobs. Nothing if that one
/// will do. May download it.
std::optional<Path> stand_in_for_pip(PipInput& input, const Path& prefix);

}  // namespace sweepd
