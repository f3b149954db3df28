#pragma once

// Starts, probes and stops batches through Slurm's commands. It all blocks, and is done with the submitter's
// rights, so it runs in a worker.

#include <functional>
#include <optional>

#include "daemon/protocol/message.hpp"
#include "daemon/slurm/batch.hpp"
#include "daemon/slurm/slurm_text.hpp"
#include "runners/step.hpp"
#include "sweeps/spec/slurm_spec.hpp"

namespace sweepd {

/// A job's name is its handle: that is known before sbatch is called, as its id is not.
struct BatchHandle {
  std::string name;
  Path folder;
};
SWEEPD_DECLARE_JSON(BatchHandle);

struct SubmitReply;
struct BatchSurvey;

struct SubmitRequest {
  static constexpr auto kName = "submit-batch";
  using Reply = SubmitReply;
  Variables variables;
  SlurmSpec slurm;
  BatchHandle handle;
  NodeChoice nodes;
  std::optional<Batch> batch;  ///< Without one, Slurm is only asked whether it would take it.
};
SWEEPD_DECLARE_JSON(SubmitRequest);

struct SubmitReply {
  std::int64_t job_id = 0;
  std::string error;
  bool is_refused = false;  ///< After any other error, Slurm may have the job all the same.
};
SWEEPD_DECLARE_JSON(SubmitReply);

struct BatchProbe {
  BatchHandle handle;
  std::size_t collected = 0;                   ///< Steps whose records the asker has.
  Bytes log_length = 0;                        ///< Of the next one, as far as the asker has it.
  std::map<std::int64_t, Bytes> service_logs;  ///< The same for each service, by its step.
  std::map<std::size_t, std::string> loads;    ///< To pass on, as load_file_name() describes.
};
SWEEPD_DECLARE_JSON(BatchProbe);

struct SurveyRequest {
  static constexpr auto kName = "survey-batches";
  using Reply = BatchSurvey;
  /// More of one piece of a step's log.
  struct Part {
    std::size_t batch = 0;
    std::size_t step = 0;
    Bytes start = 0;
    std::string data;          ///< Base64.
    std::int64_t service = 0;  ///< In place of `step`.
    SWEEPD_FIELDS(batch, step, start, data, service);
  };

  Variables variables;
  std::vector<BatchProbe> batches;
  bool asks_slurm = false;
  bool asks_if_any_is_done = false;
  bool cancels = false;
  bool cancels_pending = false;
  std::string wanted_node;  ///< A job that waits for it is cancelled if it is out of service.
};
SWEEPD_DECLARE_JSON(SurveyRequest);

struct BatchTraces {
  std::optional<SlurmJob> job;
  bool is_being_submitted = false;
  std::optional<NodeStatus> status;
  std::vector<ExitRecord> records;  ///< After those collected.
  std::string last_output;          ///< Of the job itself, once it has ended.
};
SWEEPD_DECLARE_JSON(BatchTraces);

struct BatchSurvey {
  bool has_slurms_answer = false;
  std::string error;
  std::vector<BatchTraces> batches;
};
SWEEPD_DECLARE_JSON(BatchSurvey);

using LogSink = std::function<void(const SurveyRequest::Part&)>;

SubmitReply submit_batch(const SubmitRequest& request);
/// With one squeue for all of them.
BatchSurvey survey_batches(const SurveyRequest& request, const LogSink& sink);

}  // namespace sweepd
