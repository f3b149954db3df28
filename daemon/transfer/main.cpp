// sweepd-transfer OPERATION IDENTITY: the worker for archives, whose library is slow to load.

#include "base/json.hpp"
#include "daemon/transfer/gather.hpp"
#include "daemon/worker/answering.hpp"

namespace sweepd {
namespace {

Json perform_transfer(Operation operation, const Json& request) {
  switch (operation) {
    case Operation::kGather:
      return gather_result_files(request.at("paths").get<std::vector<Path>>(),
                                 request.at("into").get<Path>());
    default: fail(Fault::kInput, "sweepd-transfer does not {}", name_of(operation));
  }
}

}  // namespace
}  // namespace sweepd

int main(int argc, char** argv) try {
  using namespace sweepd;
  const auto operation = from_name<Operation>(argc == 3 ? argv[1] : "");
  if (!operation) fail(Fault::kInput, "this program is started by sweepd; use sweepctl");
  return answer_daemon(*operation, argv[2], perform_transfer);
} catch (const std::exception& error) {
  std::fprintf(stderr, "sweepd-transfer: %s\n", error.what());
  return 1;
}
