#include "daemon/protocol/operations.hpp"
#include "daemon/slurm/feature.hpp"
#include "daemon/slurm/slurm_launcher.hpp"

namespace sweepd {

void add_slurm_operations(Operations& operations) {
  operations.add(submit_batch);
  operations.add(+[](const SurveyRequest& asked) {
    return survey_batches(asked, [](const SurveyRequest::Part& part) { send_to_daemon(encode_part(part)); });
  });
}

}  // namespace sweepd
