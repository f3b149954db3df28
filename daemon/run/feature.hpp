#pragma once

namespace sweepd {

class CommandLine;
class Operations;
class Presenters;
struct Wiring;

void install_queue_service(Wiring& daemon);
void install_read_service(Wiring& daemon);
void add_run_operations(Operations& operations);
void add_init_command(CommandLine& line);
void add_queue_commands(CommandLine& line, Presenters& presenters);
void add_read_commands(CommandLine& line, Presenters& presenters);

}  // namespace sweepd
