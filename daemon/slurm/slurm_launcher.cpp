#include "daemon/slurm/slurm_launcher.hpp"

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/json.hpp"
#include "base/shell.hpp"
#include "base/subprocess.hpp"
#include "base/text.hpp"
#include "runners/step_log.hpp"

namespace sweepd {
namespace {

constexpr Seconds kSlurmPatience{120};
/// sbatch holds it, and may outlive the daemon. Only the submit host looks at it.
constexpr const char* kSubmitLockFile = "sbatch.lock";

std::string find_slurm_tool(const Variables& variables, const std::string& name) {
  const auto program = find_program(name, value_or(variables, "PATH"));
  if (!program) fail(Fault::kInput, "{} is not on PATH; submit from a host that has Slurm's commands", name);
  return *program;
}

CommandResult call_slurm(const Variables& variables, const std::string& name, Strings arguments,
                         const std::string& input = "") {
  arguments.insert(arguments.begin(), find_slurm_tool(variables, name));
  return run_command({.argv = arguments,
                      .variables = variables,
                      .input = input,
                      .capture = true,
                      .timeout = kSlurmPatience});
}

std::string slurm_error(const CommandResult& result) {
  const std::string text = join(split(trim(result.messages), '\n'), "; ");
  return text.empty() ? formatted("exit {}", result.status)
                      : one_line(replace_all(text, "sbatch: error: ", ""), 600);
}

std::optional<NodeStatus> read_node_status(const Path& folder) {
  list_folder(folder);  // Makes an NFS client forget that a file was not there.
  const auto json = read_json_file(folder / kNodeStatusFile);
  return json ? std::optional(json->get<NodeStatus>()) : std::nullopt;
}

void ask_squeue(const SurveyRequest& request, BatchSurvey& survey) {
  Strings names;
  for (const BatchProbe& batch : request.batches) names.push_back(batch.handle.name);
  const CommandResult listing = call_slurm(request.variables, "squeue", squeue_options(names));
  survey.has_slurms_answer = listing.ok();
  if (!listing.ok()) {
    survey.error = slurm_error(listing);
    return;
  }
  Strings unwanted;
  for (SlurmJob& job : parse_squeue(listing.out)) {
    const auto at = static_cast<std::size_t>(std::find(names.begin(), names.end(), job.name) - names.begin());
    if (at == names.size()) continue;
    const bool is_stranded =
        !job.reason.empty() && !request.wanted_node.empty() &&
        is_node_out_of_service(
            call_slurm(request.variables, "scontrol", {"show", "node", request.wanted_node}).out);
    if (is_stranded || (request.cancels ? !job.has_ended() && job.state != "COMPLETING"
                                        : request.cancels_pending && job.state == "PENDING"))
      unwanted.push_back(std::to_string(job.id));
    if (is_stranded) job = {job.id, job.name, "NODE_FAIL", request.wanted_node};
    survey.batches[at].job = job;
  }
  if (unwanted.empty()) return;
  // One that has started meanwhile is left to finish.
  if (!request.cancels) unwanted.insert(unwanted.begin(), "--state=PENDING");
  if (const CommandResult result = call_slurm(request.variables, "scancel", unwanted); !result.ok())
    survey.error = slurm_error(result);
}

void pass_on_loads(const BatchProbe& probe) {
  for (const auto& [step, load] : probe.loads) {
    const Path file = probe.handle.folder / load_file_name(step);
    if (is_folder(probe.handle.folder) && !is_present(file))
      replace_file(file, load, Durability::kOnDisk, 0600);
  }
}

void read_traces(std::size_t batch, const BatchProbe& probe, BatchTraces& traces, const LogSink& sink) {
  const Path& folder = probe.handle.folder;
  traces.status = read_node_status(folder);
  if (!traces.job || traces.job->has_ended())
    traces.last_output = last_line(read_file_if_present(folder / kSlurmOutputFile).value_or(""));
  for (std::size_t step = probe.collected; traces.status && step < traces.status->started; ++step) {
    const Path own = folder / std::to_string(step);
    for_each_log_part(own, step == probe.collected ? probe.log_length : 0,
                      [&](Bytes piece, const std::string& data) {
                        sink({batch, step, piece, to_base64(data)});
                      });
    const auto record = step < traces.status->finished ? read_json_file(own / kStepExitFile) : std::nullopt;
    if (!record) break;
    traces.records.push_back(*record);
  }
  for (const auto& log : probe.service_logs)
    for_each_log_part(folder / service_folder_name(std::to_string(log.first)), log.second,
                      [&](Bytes piece, const std::string& data) {
                        sink({batch, 0, piece, to_base64(data), log.first});
                      });
}

}  // namespace

SWEEPD_DEFINE_JSON(BatchHandle, name, folder);
SWEEPD_DEFINE_JSON(SubmitRequest, variables, slurm, handle, nodes, batch);
SWEEPD_DEFINE_JSON(SubmitReply, job_id, error, is_refused);
SWEEPD_DEFINE_JSON(BatchProbe, handle, collected, log_length, service_logs, loads);
SWEEPD_DEFINE_JSON(SurveyRequest, variables, batches, asks_slurm, asks_if_any_is_done, cancels,
                   cancels_pending, wanted_node);
SWEEPD_DEFINE_JSON(BatchTraces, job, is_being_submitted, status, records, last_output);
SWEEPD_DEFINE_JSON(BatchSurvey, has_slurms_answer, error, batches);

SubmitReply submit_batch(const SubmitRequest& request) try {
  const Path& folder = request.handle.folder;
  Strings arguments =
      sbatch_options(request.slurm, request.handle.name, folder / kSlurmOutputFile, request.nodes);
  if (request.batch) {
    make_directories(folder, 0700);
    replace_file(folder / kBatchFile, dump_json(*request.batch), Durability::kOnDisk, 0600);
    arguments.insert(arguments.begin(),
                     {"--no-fork", folder / kSubmitLockFile, find_slurm_tool(request.variables, "sbatch")});
  } else {
    arguments.emplace_back("--test-only");
  }
  const CommandResult result =
      call_slurm(request.variables, request.batch ? "flock" : "sbatch", arguments,
                 formatted("#!/bin/bash\nexec {} {}\n", shell_quote(own_program("sweepd-node").string()),
                           shell_quote(folder.string())));
  if (result.ok()) return {std::strtoll(last_line(result.out).c_str(), nullptr, 10)};
  return {.error = slurm_error(result),
          .is_refused = result.status < 128 && !is_passing_slurm_error(result.messages)};
} catch (const Error& error) {
  if (error.fault() != Fault::kInput) throw;
  return {.error = error.what(), .is_refused = true};
}

// In this order: a job that is seen to be absent or over has written all that it ever will.
BatchSurvey survey_batches(const SurveyRequest& request, const LogSink& sink) {
  BatchSurvey survey;
  bool is_any_done = false;
  for (const BatchProbe& probe : request.batches) {
    pass_on_loads(probe);
    const Path lock = probe.handle.folder / kSubmitLockFile;
    survey.batches.push_back(
        {.is_being_submitted = is_present(lock) && !try_lock_file(lock, LockMode::kShared)});
    is_any_done |= read_node_status(probe.handle.folder).value_or(NodeStatus()).is_done;
  }
  if (request.asks_slurm || (is_any_done && request.asks_if_any_is_done)) ask_squeue(request, survey);
  for (std::size_t at = 0; at < request.batches.size(); ++at)
    read_traces(at, request.batches[at], survey.batches[at], sink);
  return survey;
}

}  // namespace sweepd
