#pragma once

namespace sweepd {

class CommandLine;
class Operations;
class Presenters;
struct CompareCommand;
struct Wiring;

void install_compare(Wiring& daemon);
void add_compare_operations(Operations& operations);
void add_regression_gate(Presenters& presenters);
CompareCommand& add_compare_command(CommandLine& line);

}  // namespace sweepd
