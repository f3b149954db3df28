// sweepd-worker OPERATION [IDENTITY]: does one slow thing, or one that needs a user's rights.

#include <unistd.h>

#include "base/files.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "daemon/worker/analysis.hpp"
#include "daemon/worker/answering.hpp"
#include "daemon/worker/operations.hpp"
#include "daemon/worker/score_reference.hpp"
#include "db/database.hpp"
#include "envmgr/builder.hpp"
#include "envmgr/eviction.hpp"
#include "runners/machine/doctor.hpp"
#include "runners/machine/tuner.hpp"
#include "runners/slurm/slurm_launcher.hpp"
#include "runners/step.hpp"

namespace sweepd {
namespace {

Json trim_as_asked(const TrimRequest& request) {
  return trim_cache(Cache(request.cache), request.limit, request.min_free, request.keep);
}

Json list_cache(const Cache& cache) {
  std::vector<CacheItem> items = cache.sealed_items();
  append(items, cache.download_items());
  Json list = items;
  for (Json& item : list) item["path"] = cache.folder(item.at("key"));
  return list;
}

void send_log_part(std::size_t batch, std::size_t step, Bytes piece, const std::string& data) {
  send_to_daemon(encode_part({batch, step, piece, to_base64(data)}));
}

Json perform(Operation operation, const Json& request) {
  switch (operation) {
    case Operation::kReadSweep: return read_sweep_for_run(request);
    case Operation::kFindPasswords:
      return find_passwords(request.at("recipe"), request.at("configs"), request.at("host_text"));
    case Operation::kCollect: return collect(request);
    case Operation::kPublish: return publish(request);
    case Operation::kTrim: return trim_as_asked(request);
    case Operation::kListCache: return list_cache(Cache(request.get<Path>()));
    case Operation::kFreeSpace: return free_space(request.get<Path>());
    case Operation::kRemove: remove_tree(request.get<Path>()); return nullptr;
    case Operation::kBackup:
      copy_database(request.at("from").get<Path>(), request.at("to").get<Path>());
      return nullptr;
    case Operation::kTune: return tune_machine(request);
    case Operation::kRestore:
      restore_machine(request.at("host"), request.at("journal").get<Path>());
      return nullptr;
    case Operation::kCheckGpus:
      return gpu_obstacle(NvidiaSmi(request.at("host").get<HostAccess>()), request.at("gpus"));
    case Operation::kExamine: return examine_machine(request);
    case Operation::kCompare: return compare_runs(request);
    case Operation::kLook: return look_at_verdicts(request);
    case Operation::kScore: return score_run(request);
    case Operation::kBisect: return advance_bisection(request);
    case Operation::kPublishBisection: return publish_bisection(request);
    case Operation::kReport: return report_data(request);
    case Operation::kTally: return tally_database(request);
    case Operation::kSubmitBatch: return submit_batch(request);
    case Operation::kSurveyBatches: return survey_batches(request, send_log_part);
    case Operation::kHistory: return history_of_sweep(request);
    case Operation::kReadReference:
      return read_score_reference(request.at("score"), request.at("checkout").get<Path>());
    default: fail(Fault::kInput, "sweepd-worker does not {} for the daemon", name_of(operation));
  }
}

int run_worker(const Strings& arguments) {
  const auto operation = from_name<Operation>(arguments.empty() ? "" : arguments[0]);
  if (!operation || arguments.size() != (operation == Operation::kPrepare ? 1 : 2))
    fail(Fault::kInput, "this program is started by sweepd; use sweepctl");
  // sweepctl starts these two, and stdin is the user's terminal.
  if (operation == Operation::kShell) return run_env_shell(read_request(Fd(std::stoi(arguments[1])).get()));
  if (operation == Operation::kScoreFiles)
    return score_files(read_request(Fd(std::stoi(arguments[1])).get()));
  if (operation != Operation::kPrepare) return answer_daemon(*operation, arguments[1], perform);
  // The supervisor starts this one, already as the submitter.
  write_all(kChannelFd, dump_json(prepare_environment(read_request(STDIN_FILENO))), "to the supervisor");
  return 0;
}

}  // namespace
}  // namespace sweepd

int main(int argc, char** argv) try {
  return sweepd::run_worker({argv + 1, argv + argc});
} catch (const std::exception& error) {
  std::fprintf(stderr, "sweepd-worker: %s\n", error.what());
  return 1;
}
