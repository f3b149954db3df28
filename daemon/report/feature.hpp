#pragma once

namespace sweepd {

class CommandLine;
class Operations;
struct Wiring;

void install_report(Wiring& daemon);
void add_report_operations(Operations& operations);
void add_dashboard_operation(Operations& operations);
void add_report_commands(CommandLine& line);

}  // namespace sweepd
