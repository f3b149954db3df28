#include "daemon/protocol/worker_program.hpp"

#include "daemon/protocol/operations.hpp"

namespace sweepd {

int run_worker_program(std::initializer_list<void (*)(Operations&)> features, int argc, char** argv) try {
  Operations operations;
  for (const auto add : features) add(operations);
  return operations.run({argv, argv + argc});
} catch (const std::exception&) {
  return 1;  // The error itself could not be written.
}

}  // namespace sweepd
