#pragma once

namespace sweepd {

class CommandLine;
class Operations;
struct Wiring;

void install_import(Wiring& daemon);
void add_import_operations(Operations& operations);
void add_import_commands(CommandLine& line);

}  // namespace sweepd
