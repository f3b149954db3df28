// sweepd-worker OPERATION [IDENTITY]: does one slow thing, or one that needs a user's rights.
// The request is JSON on stdin; the answer is JSON lines on stdout.

#include <fcntl.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>

#include "base/files.hpp"
#include "base/identity.hpp"
#include "base/json.hpp"
#include "daemon/protocol.hpp"
#include "daemon/worker/operations.hpp"
#include "db/database.hpp"
#include "envmgr/builder.hpp"
#include "envmgr/eviction.hpp"
#include "runners/machine/doctor.hpp"
#include "runners/machine/tuner.hpp"
#include "runners/step.hpp"

namespace sweepd {
namespace {

void take_on_identity(const std::string& text) {
  const pid_t daemon = getppid();
  if (!become(parse_json(text).get<Identity>())) fail_errno("become", "the submitter");
  // A restarted daemon repeats the operation, and must not race with this one. Changing user clears the
  // setting.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != daemon) _exit(1);
}

void send_measurements(const std::vector<Measurement>& batch) {
  write_all(STDOUT_FILENO, dump_json({{"part", batch}}) + "\n", "to sweepd");
}

Json trim(const TrimRequest& request) {
  return trim_cache(Cache(request.cache), request.limit, request.min_free, request.keep);
}

Json list_cache(const Cache& cache) {
  std::vector<CacheItem> items = cache.sealed_items();
  append(items, cache.download_items());
  Json list = items;
  for (Json& item : list) item["path"] = cache.folder(item.at("key"));
  return list;
}

Json perform(Operation operation, const Json& request) {
  switch (operation) {
    case Operation::kReadSweep: return read_sweep_for_run(request);
    case Operation::kFindPasswords:
      return find_passwords(request.at("recipe"), request.at("configs"), request.at("host_text"));
    case Operation::kCollect: return collect(request, send_measurements);
    case Operation::kPublish: return publish(request);
    case Operation::kTrim: return trim(request);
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
    default: fail(Fault::kInput, "{} takes no identity", name_of(operation));
  }
}

Json read_request(int fd) { return parse_json(read_up_to(fd, kGiB, "the request")); }

int answer_daemon(Operation operation, const std::string& identity) {
  std::string answer;
  try {
    take_on_identity(identity);
    answer = encode_result(perform(operation, read_request(STDIN_FILENO)));
  } catch (const std::exception& error) {
    answer = encode_error(fault_of(error), error.what());
  }
  return try_write_all(STDOUT_FILENO, answer) ? 0 : 1;
}

int run_worker(const Strings& arguments) {
  const auto operation = from_name<Operation>(arguments.empty() ? "" : arguments[0]);
  if (!operation || arguments.size() != (operation == Operation::kPrepare ? 1 : 2))
    fail(Fault::kInput, "this program is started by sweepd; use sweepctl");
  // sweepctl starts this one, and stdin is the user's terminal.
  if (operation == Operation::kShell) return run_env_shell(read_request(Fd(std::stoi(arguments[1])).get()));
  if (operation != Operation::kPrepare) return answer_daemon(*operation, arguments[1]);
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
