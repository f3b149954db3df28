// The web server that `sweepctl dashboard` becomes.

#include "daemon/protocol/operations.hpp"
#include "daemon/report/feature.hpp"

int main(int argc, char** argv) try {
  using namespace sweepd;
  Operations operations;
  add_dashboard_operation(operations);
  return operations.run({argv, argv + argc});
} catch (const std::exception&) {
  return 1;
}
