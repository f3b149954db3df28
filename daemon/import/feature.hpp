#pragma once

namespace sweepd {

class CommandLine;
class Operations;
class Presenters;
struct Wiring;

void install_import(Wiring& daemon);
void add_import_operations(Operations& operations);
void add_import_commands(CommandLine& line, Presenters& presenters);

}  // namespace sweepd
