#include "daemon/place/feature.hpp"
#include "daemon/place/reading.hpp"
#include "daemon/place/writing.hpp"

namespace sweepd {

void add_place_operations(Operations& operations) {
  operations.add(survey_place);
  operations.add(read_entries);
  operations.add(fetch_bundles);
  operations.add(fetch_answers);
  operations.add(keep_bundle);
  operations.add(add_entry);
}

}  // namespace sweepd
