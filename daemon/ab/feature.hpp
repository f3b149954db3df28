#pragma once

namespace sweepd {

class CommandLine;
class Operations;
class Presenters;
struct Wiring;

void install_ab(Wiring& daemon);
void add_ab_operations(Operations& operations);
void add_ab_presenter(Presenters& presenters);
void add_ab_command(CommandLine& line, Presenters& presenters);

}  // namespace sweepd
