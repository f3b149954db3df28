// The worker for the network, archives and profiles. No other program loads their libraries.

#include <unistd.h>
#include "base/fd.hpp"
#include "daemon/explain/feature.hpp"
#include "daemon/http/registry.hpp"
#include "daemon/import/feature.hpp"
#include "daemon/protocol/operations.hpp"
#include "daemon/upload/feature.hpp"

int main(int argc, char** argv) try {
  using namespace sweepd;
  Operations operations;
  for (const auto add : {add_explain_operations, add_import_operations, add_upload_operations})
    add(operations);
  operations.add_standalone(+[](const DigestQuery& query) {
    write_all(STDOUT_FILENO, dump_json(look_up_digest(query)), "the digest");
    return 0;
  });
  return operations.run({argv, argv + argc});
} catch (const std::exception&) {
  return 1;
}
