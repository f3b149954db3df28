// How the command of `ab` could lead both sides to the caller's own code.
#pragma once

#include "daemon/ab/command_files.hpp"
#include "daemon/ab/job_script.hpp"
#include "daemon/ab/messages.hpp"

namespace sweepd {

WaysIn ways_into(Workshop& workshop, const ReadAb& request, const CallersPlace& place,
                 const CallersTree& tree);

/// A link on PATH may lead to a program in the tree. This script gives a side a link to its own, ahead of
/// that one.
std::string links_to_own_programs(const ReadAb& request, const Strings& words, const CallersTree& tree);

/// The build's script, made to fail if it writes outside its checkout where the command or one of these
/// variables leads.
std::string build_that_shares_nothing(const std::string& build, const CommandFiles& files_of_build,
                                      const CommandFiles& command, const Variables& read_by_build);

/// Throws if the command, or a script that it names, has a way in that sweepd cannot close.
void refuse_open_ways(const CommandFiles& command, const WaysIn& ways);

}  // namespace sweepd
