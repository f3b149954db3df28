#pragma once

namespace sweepd {

class CommandLine;
class Operations;
class Presenters;
struct CompareCommand;
struct Wiring;

/// Before the features that ask where a run stands in its history.
void install_commit_order(Wiring& daemon);
void install_alerts(Wiring& daemon);
void add_alert_operations(Operations& operations);
/// Before uploads, which tell of its outcome.
void add_confirmation_wait(Presenters& presenters);
/// After the gate's own.
void add_alerts_presenter(Presenters& presenters);
void add_alert_commands(CommandLine& line, Presenters& presenters, CompareCommand& compare);

}  // namespace sweepd
