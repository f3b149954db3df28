#pragma once

namespace sweepd {

/// Reads a step from stdin, and supervises it. Returns the exit status.
int run_supervisor_program(int argc);

}  // namespace sweepd
