#pragma once

#include <initializer_list>

namespace sweepd {

class Operations;

/// The whole of a worker program that has these features' operations. Returns its exit status.
int run_worker_program(std::initializer_list<void (*)(Operations&)> features, int argc, char** argv);

}  // namespace sweepd
