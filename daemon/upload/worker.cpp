#include "base/error.hpp"
#include "daemon/protocol/operations.hpp"
#include "daemon/upload/delivery.hpp"
#include "daemon/upload/feature.hpp"
#include "daemon/upload/messages.hpp"

namespace sweepd {
namespace {

std::string v3_text(const WriteV3& request) {
  constexpr Bytes kLongest = 100 * kMiB;
  Delivery delivery(request);
  std::string text;
  for_each_v3_line(delivery, [&](const std::string& line) {
    if (text.append(line).append("\n").size() > kLongest)
      fail(Fault::kInput, "the run's v3 records pass the limit of 100 MiB for printing; upload them instead");
  });
  return text;
}

}  // namespace

void add_upload_operations(Operations& operations) {
  operations.add(deliver);
  operations.add(v3_text);
}

}  // namespace sweepd
