#include "daemon/outputs/collect.hpp"
#include "daemon/outputs/feature.hpp"
#include "daemon/outputs/publish.hpp"
#include "daemon/outputs/read_files.hpp"
#include "daemon/outputs/try_rules.hpp"
#include "daemon/protocol/operations.hpp"

namespace sweepd {

void add_output_operations(Operations& operations) {
  operations.add(collect);
  operations.add(publish);
  operations.add_standalone(read_files);
  operations.add_standalone(try_rules);
}

}  // namespace sweepd
