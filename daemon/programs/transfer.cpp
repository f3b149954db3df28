// The worker for the network and for archives. No other program loads their libraries.

#include "daemon/import/feature.hpp"
#include "daemon/protocol/operations.hpp"
#include "daemon/upload/feature.hpp"

int main(int argc, char** argv) try {
  using namespace sweepd;
  Operations operations;
  for (const auto add : {add_import_operations, add_upload_operations}) add(operations);
  return operations.run({argv, argv + argc});
} catch (const std::exception&) {
  return 1;
}
