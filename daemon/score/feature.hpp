#pragma once

namespace sweepd {

class CommandLine;
class Operations;
class Presenters;
struct Wiring;

void install_score(Wiring& daemon);
void add_score_operations(Operations& operations);
void add_score_presenter(Presenters& presenters);
void add_score_command(CommandLine& line);

}  // namespace sweepd
