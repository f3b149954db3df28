#pragma once

#include "daemon/analysis/messages.hpp"
#include "daemon/cli/command_line.hpp"

namespace sweepd {

void add_gate_options(CommandOptions& options, GateOptions& gate, Text& max_loss);
int exit_status_of(const GateView& gate, const GateOptions& options);

}  // namespace sweepd
