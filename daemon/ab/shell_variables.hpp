// What the sides of `ab` get of the caller's shell.
#pragma once

#include "daemon/ab/command_files.hpp"
#include "daemon/ab/job_script.hpp"

namespace sweepd {

/// Those of the caller's variables that both sides get. A value that leads to what each side must have for
/// itself has kOwnCheckout in it.
Variables shell_for_sides(const Variables& caller, const CommandFiles& command, const WaysIn& ways,
                          Strings& warnings);

/// The names among `shell` that may change what is built: the compilers' own, and those that the repository's
/// files mention. For a project with no `build`, only the files that describe builds are searched.
Strings names_that_builds_read(Workshop& workshop, const Variables& shell, const CallersPlace& place,
                               const std::string& build, const CommandFiles& files_of_build,
                               const CommandFiles& command);

}  // namespace sweepd
