#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/inotify.h>

#include <csignal>

#include "base/files.hpp"
#include "base/json.hpp"
#include "base/subprocess.hpp"
#include "runners/launcher.hpp"
#include "runners/local/cgroup.hpp"
#include "runners/local/processes.hpp"
#include "runners/step_log.hpp"

namespace sweepd {
namespace {

std::optional<StartRecord> read_start_record(const Path& step) {
  const auto json = read_json_file(step / kStepLockFile);
  return json ? std::optional(json->get<StartRecord>()) : std::nullopt;
}

bool is_supervised(const Path& step) {
  return is_present(step / kStepLockFile) && !try_lock_file(step / kStepLockFile, LockMode::kShared);
}

void add_to_poller(const Fd& poller, int watched) {
  epoll_event event{.events = EPOLLIN};
  if (epoll_ctl(poller.get(), EPOLL_CTL_ADD, watched, &event) != 0) fail_errno("watch", "a supervisor");
}

class LocalLauncher : public Launcher {
 public:
  explicit LocalLauncher(Path program) : program_(std::move(program)) {}

  void launch(const StepSpec& spec, const Fd& host_claim) override {
    make_directories(spec.folder, 0700);
    // Locked before the supervisor exists, so there is no moment at which a live one looks dead.
    const Fd lock = try_lock_file(spec.folder / kStepLockFile, LockMode::kExclusive);
    if (!lock) fail(Fault::kFailure, "{} already has a supervisor", spec.folder.string());
    const Fd log = open_file(spec.folder / kStepLogFile, O_WRONLY | O_CREAT | O_APPEND, 0600);
    const Fd input = memory_file(dump_json(spec));
    supervisors_[spec.folder].process =
        spawn({
                  .argv = {program_, spec.folder},
                  .descriptors = {input.get(), -1, log.get(), lock.get(), host_claim.get()},
                  .new_session = true,
                  .blocked_signals = {SIGTERM, kHurrySignal},
              })
            .process;
  }

  StepTraces probe(const Path& step) override {
    // In this order: a supervisor that is seen dead has written all that it ever will.
    StepTraces traces{.supervisor_alive = is_supervised(step)};
    if (const auto record = read_json_file(step / kStepExitFile)) traces.record = record->get<ExitRecord>();
    traces.started = traces.record || read_start_record(step);
    traces.settled = traces.record && traces.record->lingering && is_present(step / kStepSettledFile);
    if (const auto start = traces.record && traces.record->lingering ? read_start_record(step) : std::nullopt)
      traces.lingering = {start->mark, start->supervisor.pid};
    traces.is_used = is_present(step / kServiceUsedFile);
    if (!traces.supervisor_alive) supervisors_.erase(step);
    return traces;
  }

  Fd watch(const Path& step, bool until_record) override {
    Supervisor* supervisor = find(step);
    if (supervisor == nullptr) return {};
    Fd poller(epoll_create1(EPOLL_CLOEXEC));
    add_to_poller(poller, supervisor->process.fd());
    if (!until_record) return poller;
    supervisor->renames = Fd(inotify_init1(IN_CLOEXEC));
    if (inotify_add_watch(supervisor->renames.get(), step.c_str(), IN_MOVED_TO) < 0) return {};
    add_to_poller(poller, supervisor->renames.get());
    return is_present(step / kStepExitFile) ? Fd() : std::move(poller);
  }

  void stop(const Path& step) override { send(step, SIGTERM); }
  void hurry(const Path& step) override { send(step, kHurrySignal); }
  void kill(const Path& step) override { send(step, SIGKILL); }

  std::vector<ProcessId> end_remains(const Path& step) override {
    const auto start = read_start_record(step);
    if (!start || start->boot_id != read_boot_id()) return {};
    if (!start->cgroup.empty()) kill_cgroup(start->cgroup);
    std::vector<ProcessId> remains = kill_marked_processes(start->mark);
    if (!start->cgroup.empty() && !remove_cgroup(start->cgroup) && remains.empty()) {
      remains.push_back({.name = "a process in " + start->cgroup.string()});
    }
    return remains;
  }

 private:
  struct Supervisor {
    ProcessHandle process;
    Fd renames;
  };

  void send(const Path& step, int signal) {
    if (const Supervisor* supervisor = find(step);
        supervisor != nullptr && supervisor->process.signal(signal))
      supervisor->process.signal(SIGCONT);
  }

  /// Adopts a supervisor that an earlier daemon started.
  Supervisor* find(const Path& step) {
    if (const auto known = supervisors_.find(step); known != supervisors_.end()) return &known->second;
    const auto start = read_start_record(step);
    ProcessHandle process = start ? ProcessHandle(start->supervisor.pid) : ProcessHandle();
    if (!process || !is_running(start->supervisor) || !is_supervised(step)) return nullptr;
    return &(supervisors_[step] = {.process = std::move(process)});
  }

  Path program_;
  std::map<Path, Supervisor> supervisors_;
};

}  // namespace

std::unique_ptr<Launcher> make_local_launcher(Path supervisor_program) {
  return std::make_unique<LocalLauncher>(std::move(supervisor_program));
}

}  // namespace sweepd
