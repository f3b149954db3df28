#pragma once

namespace sweepd {

class CommandLine;
class Presenters;

void add_init_command(CommandLine& line);
void add_queue_commands(CommandLine& line, Presenters& presenters);
void add_read_commands(CommandLine& line, Presenters& presenters);

}  // namespace sweepd
