#pragma once

namespace sweepd {

class CommandLine;
class Operations;
struct Wiring;

void install_history(Wiring& daemon);
void add_history_operations(Operations& operations);
void add_history_command(CommandLine& line);
void add_export_command(CommandLine& line);

}  // namespace sweepd
