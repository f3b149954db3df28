#include "daemon/import/artifacts.hpp"
#include "daemon/import/feature.hpp"
#include "daemon/import/gather.hpp"
#include "daemon/import/messages.hpp"
#include "daemon/protocol/operations.hpp"

namespace sweepd {

void add_import_operations(Operations& operations) {
  operations.add(+[](const GatherFiles& asked) {
    return gather_result_files(asked.paths, asked.into, asked.only_tables);
  });
  operations.add(fetch_artifacts);
}

}  // namespace sweepd
