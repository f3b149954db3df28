#pragma once

#include <initializer_list>

namespace sweepd {

struct Wiring;

/// The whole of a daemon that has these features, in this order. Returns its exit status.
int run_daemon_program(std::initializer_list<void (*)(Wiring&)> features, int argc, char** argv);

}  // namespace sweepd
