// sweepd-transfer OPERATION IDENTITY: the worker for the network and for archives. No other program loads
// their libraries.

#include "base/json.hpp"
#include "daemon/transfer/artifacts.hpp"
#include "daemon/transfer/delivery.hpp"
#include "daemon/transfer/gather.hpp"
#include "daemon/worker/answering.hpp"

namespace sweepd {
namespace {

std::string v3_text(const DeliveryRequest& request) {
  constexpr Bytes kLongest = 100 * kMiB;
  Delivery delivery(request);
  std::string text;
  for_each_v3_line(delivery, [&](const std::string& line) {
    if (text.append(line).append("\n").size() > kLongest)
      fail(Fault::kInput, "the run's v3 records pass the limit of 100 MiB for printing; upload them instead");
  });
  return text;
}

Json perform_transfer(Operation operation, const Json& request) {
  switch (operation) {
    case Operation::kGather:
      return gather_result_files(request.at("paths").get<std::vector<Path>>(), request.at("into").get<Path>(),
                                 request.at("only_tables"));
    case Operation::kDeliver: return deliver(request);
    case Operation::kFetchArtifacts: return fetch_artifacts(request);
    case Operation::kWriteV3: return v3_text(request);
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
