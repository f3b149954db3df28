#pragma once

namespace sweepd {

class CommandLine;
class Operations;
struct Wiring;

void install_inspection(Wiring& daemon);
void install_upkeep(Wiring& daemon);
void add_host_operations(Operations& operations);
void add_inspection_commands(CommandLine& line);
void add_upkeep_commands(CommandLine& line);

}  // namespace sweepd
