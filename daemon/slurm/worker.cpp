#include "base/text.hpp"
#include "daemon/protocol/operations.hpp"
#include "daemon/slurm/feature.hpp"
#include "daemon/slurm/slurm_launcher.hpp"

namespace sweepd {

void add_slurm_operations(Operations& operations) {
  operations.add(submit_batch);
  operations.add(+[](const SurveyRequest& asked) {
    return survey_batches(
        asked, [](std::size_t batch, std::size_t step, Bytes start, const std::string& data) {
          send_to_daemon(encode_part(SurveyRequest::Part{batch, step, start, to_base64(data)}));
        });
  });
}

}  // namespace sweepd
