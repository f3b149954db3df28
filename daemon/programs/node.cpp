// What a Slurm job runs.

#include "daemon/slurm/node.hpp"
#include "base/error.hpp"

int main(int argc, char** argv) try {
  if (argc != 2) sweepd::fail(sweepd::Fault::kInput, "this program is started by Slurm; use sweepctl");
  sweepd::run_node(argv[1]);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "sweepd-node: %s\n", error.what());
  return 1;
}
