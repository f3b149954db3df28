#include "daemon/answers/feature.hpp"
#include "daemon/api/worker_messages.hpp"
#include "daemon/protocol/operations.hpp"
#include "results/answers/files/npz.hpp"

namespace sweepd {

void add_npz_operation(Operations& operations) {
  operations.add(
      +[](const UnpackNpz& request) { return unpack_npz(request.zip, request.folder, request.limit); });
}

}  // namespace sweepd
