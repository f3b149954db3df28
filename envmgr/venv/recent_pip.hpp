#pragma once

#include <functional>

#include "envmgr/venv/pip_input.hpp"

// Resolving needs pip 22.2, and Ubuntu 22.04 and RHEL 9 come with older ones, as do some configs.
namespace sweepd {

/// Whether a pip of this version has `--report`.
bool can_report(const std::string& version);
bool is_recent_pip_wheel(const Path& file);

/// A pip that can still download its successor.
struct OldPip {
  std::string version;
  std::string python_release;  ///< Which the successor has to support.
  Strings argv;
  std::string other_remedy;
  std::function<CommandResult(const Command&)> run = [](const Command& command) {
    return run_command(command);
  };
};

/// A wheel in the cache.
Path downloaded_pip(PipInput& input, const OldPip& pip);

/// The wheel to run in place of the environment's own pip, which is left to its jobs. Nothing if that one
/// will do. May download it.
std::optional<Path> stand_in_for_pip(PipInput& input, const Path& prefix);

}  // namespace sweepd
