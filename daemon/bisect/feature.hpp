#pragma once

namespace sweepd {

class CommandLine;
class Operations;
class Presenters;
struct CompareCommand;
struct Wiring;

void install_bisect(Wiring& daemon);
void add_bisect_operations(Operations& operations);
void add_bisect_presenter(Presenters& presenters);
void add_bisect_commands(CommandLine& line, Presenters& presenters, CompareCommand& compare);

}  // namespace sweepd
