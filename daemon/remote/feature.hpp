#pragma once

#include "base/types.hpp"

namespace sweepd {

class CommandLine;
class Operations;
class Presenters;

void add_remote_operations(Operations& operations);
/// Before those that say where the results are.
void add_remote_presenter(Presenters& presenters);
/// Runs the command line here, on the host that it names, or for a laptop that has started this process.
int run_on_any_host(CommandLine& line, const Presenters& presenters, const Strings& words);

}  // namespace sweepd
