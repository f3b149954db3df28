#pragma once

namespace sweepd {

class CommandLine;
class Operations;
class Presenters;
struct Wiring;

/// Before alerts, which pass its answers on.
void install_explain(Wiring& daemon);
void add_explain_operations(Operations& operations);
/// Before that of uploads, since a comment waits for the explanation.
void add_explain_presenter(Presenters& presenters);
void add_explain_command(CommandLine& line, Presenters& presenters);

}  // namespace sweepd
