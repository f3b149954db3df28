// The worker for the network, archives and profiles. No other program loads their libraries.

#include "daemon/answers/feature.hpp"
#include "daemon/bundle/feature.hpp"
#include "daemon/explain/feature.hpp"
#include "daemon/http/feature.hpp"
#include "daemon/import/feature.hpp"
#include "daemon/place/feature.hpp"
#include "daemon/protocol/worker_program.hpp"
#include "daemon/upload/feature.hpp"

int main(int argc, char** argv) {
  using namespace sweepd;
  return run_worker_program(
      {add_explain_operations, add_import_operations, add_upload_operations, add_registry_operations,
       add_npz_operation, add_bundle_operations, add_place_operations},
      argc, argv);
}
