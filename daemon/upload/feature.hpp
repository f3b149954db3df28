#pragma once

namespace sweepd {

class CommandLine;
class Operations;
class Presenters;
struct Wiring;

void install_upload(Wiring& daemon);
void add_upload_operations(Operations& operations);
void add_upload_presenter(Presenters& presenters);
void add_upload_command(CommandLine& line);

}  // namespace sweepd
