#include "daemon/place/feature.hpp"
#include "daemon/place/messages.hpp"

namespace sweepd {

void add_kind_operation(Operations& operations) {
  operations.add(+[](const FindKind& asked) { return kind_of_host(asked); });
}

}  // namespace sweepd
