#include "runners/supervisor/supervisor.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <thread>

#include "base/clock.hpp"
#include "base/error_line.hpp"
#include "base/files.hpp"
#include "base/json.hpp"
#include "base/secrets/masker.hpp"
#include "base/text.hpp"
#include "runners/launcher.hpp"
#include "runners/local/processes.hpp"
#include "runners/step_log.hpp"
#include "runners/supervisor/monitor.hpp"
#include "runners/supervisor/own_service.hpp"
#include "runners/supervisor/phase_command.hpp"
#include "runners/supervisor/phase_outcome.hpp"
#include "runners/supervisor/ports.hpp"
#include "runners/supervisor/printed_answer.hpp"
#include "runners/supervisor/process_tree.hpp"
#include "runners/supervisor/service_link.hpp"
#include "runners/supervisor/short_temp.hpp"
#include "runners/supervisor/sieve.hpp"
#include "runners/supervisor/step_cards.hpp"
#include "runners/supervisor/step_folders.hpp"
#include "runners/supervisor/warm_caches.hpp"

namespace sweepd {
namespace {

/// Lets a helper such as `tee` finish after its shell, before it is called a leftover.
constexpr Seconds kSettleTime{0.1};
/// A large process can take this long just to give back its memory.
constexpr Seconds kKillPatience{10};
/// For what is left of a service that has failed, which a task is waiting to hear of.
constexpr Seconds kGraceAfterFailure{1};
constexpr Seconds kForever{1e9};

Fd watch_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGCHLD, SIGTERM, SIGINT, SIGHUP, SIGPIPE, kHurrySignal})
    sigaddset(&signals, signal);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  Fd watcher(signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK));
  if (!watcher) fail_errno("watch", "signals");
  return watcher;
}

StartRecord announce_start(const StepSpec& spec) {
  StartRecord start{inspect_process(getpid()).value().id, read_boot_id(), new_process_mark()};
  if (!spec.cgroup_parent.empty()) start.cgroup = spec.cgroup_parent / formatted("sweepd-{:x}", start.mark);
  write_all(kSupervisorLockFd, dump_json(start), spec.folder / kStepLockFile);
  return start;
}

class Supervisor final : public PhaseRunner {
 public:
  Supervisor(const StepSpec& spec, const StartRecord& start)
      : spec_(spec),
        tree_(start.cgroup, start.mark),
        log_(spec.folder, spec.log_limit),
        masker_(spec.secrets) {
    prepare_for_job(output_, spec.submitter);
    // Reserved now, because the job may fill the disk.
    posix_fallocate(record_file_.get(), 0, 8 * kKiB);
  }

  void run() {
    record_.started_ns = file_clock_ns();
    if (!spec_.service.empty()) link_to_service();
    for (const Phase& phase : spec_.phases) run_and_take(phase);
    if (is_service() && record_.ending != Ending::kSucceeded) end_tree(kGraceAfterFailure);
    record_.lingering = spec_.linger && !tree_.empty();
    if (!record_.lingering) end_leftovers();
    if (!service_ && !stop_requested_ && tree_.empty()) cards_.settle(suspects_, record_);
    finish_sieve();
    record_.disk_full = free_space(spec_.folder).value_or(kGiB) < kMiB;
    if (!record_.lingering) temp_name_.reset();
    close_folders();
    note_caches(spec_, record_);
    log_.flush();
    record_.ended_at = unix_time();
    publish();
    if (record_.lingering) linger();
  }

 private:
  [[nodiscard]] bool is_service() const { return spec_.phases.front().role == Role::kService; }

  void link_to_service() {
    const ExitRecord& theirs = service_.emplace(spec_.service).record();
    record_.port = theirs.port;
    record_.start_up = theirs.start_up;
    // What the service has written to the caches and the environment counts as the attempt's doing.
    if (theirs.started_ns != 0) record_.started_ns = theirs.started_ns;
  }

  /// A service's failure is the cause of whatever became of the phase.
  bool take_service_failure() {
    const std::string failure = service_ ? service_->failure() : "";
    if (failure.empty()) return false;
    record_.ending = Ending::kFailed;
    record_.reason = failure;
    record_.is_service_spent = true;
    if (record_.gpu_fault.empty()) record_.gpu_fault = service_->record().gpu_fault;
    log_.write("sweepd: the service failed. Its log ends:\n" + service_->log_end());
    return true;
  }

  void take(const Phase& phase, const PhaseOutcome& outcome) {
    // It may still be working on the requests of a job that was cut off.
    record_.is_service_spent |= outcome.ending == Ending::kTimedOut ||
                                (phase.role == Role::kReset && outcome.ending != Ending::kSucceeded);
    const std::string reason = phase.name.empty() ? outcome.reason : phase.name + ": " + outcome.reason;
    if (record_.ending != Ending::kSucceeded) {
      if (outcome.ending != Ending::kSucceeded) warn(reason);
    } else if (outcome.ending != Ending::kSucceeded || phase.role == Role::kJob) {
      record_.ending = outcome.ending;
      record_.reason = reason;
      record_.exit_code = outcome.exit_code;
      record_.signal = outcome.signal;
    }
  }

  void run_and_take(const Phase& phase) {
    const bool needs_service = phase.role != Role::kCleanUp;
    if (needs_service && (record_.ending != Ending::kSucceeded || take_service_failure())) return;
    const PhaseOutcome outcome = run_phase(phase);
    // A client learns of its server's death a moment before the server's supervisor does.
    if (service_ && needs_service && (outcome.ending == Ending::kFailed || !service_->failure().empty()))
      wait_until([&] { return service_->is_gone(); }, kSettleTime);
    if (!needs_service || outcome.ending == Ending::kStopped || !take_service_failure()) take(phase, outcome);
  }

  PhaseOutcome run_phase(const Phase& phase) try {
    read_signals();
    if (must_stop(phase)) return {Ending::kStopped, "stopped"};
    if (!std::exchange(has_folders_, true)) make_step_folders(spec_);
    if (spec_.slot && record_.port == 0) record_.port = find_free_port(spec_.slot);
    finish_sieve();
    if (phase.role != Role::kCleanUp) cards_.locate();
    if (phase.role == Role::kSetUp) cards_.doubt();
    if (phase.role == Role::kService) return own_service_.start(phase, output_.write);
    if (phase.role == Role::kReady) return own_service_.await_readiness(phase);
    if (phase.role == Role::kReset && !(service_ && service_->was_used_before())) return {};
    if (phase.role == Role::kWarmUp && is_warm(spec_)) return {};
    return run_script(phase);
  } catch (const GpuFault& fault) {
    record_.gpu_fault = fault.what();
    return {Ending::kFailed, fault.what()};
  } catch (const Error& error) {
    monitor_.reset();
    return {Ending::kFailed, error.what()};
  }

  void watch_job() {
    monitor_.emplace(cards_.watch(), spec_.placement.cpus, tree_, service_);
    sieve_.emplace(spec_, masker_);
    if (spec_.printed_limit > 0) printed_.emplace(spec_);
  }

  PhaseOutcome run_script(const Phase& phase) {
    if (phase.role == Role::kJob && !spec_.warm_mark.empty()) mark_as_warm(spec_);
    const std::int64_t memory_kills = count_memory_kills();
    const Fd channel = memory_file();
    if (phase.role == Role::kJob) watch_job();
    start(phase, channel, output_.write);
    const auto is_unserved = [&] {
      return service_ && phase.role != Role::kCleanUp &&
             (service_->is_gone() || (phase.role != Role::kReset && service_->has_stopped_listening()));
    };
    const bool ended =
        wait_until([&] { return tree_.leader_status() || must_stop(phase) || is_unserved(); }, phase.timeout);
    const bool stopped = must_stop(phase) && tree_.leader_status() != 0;
    if (!tree_.leader_status()) {
      const std::vector<ProcessId> detached = tree_.detached();
      end_tree(is_unserved() ? std::min(phase.grace, kGraceAfterFailure) : phase.grace);
      if (!detached.empty()) report_leftovers(detached);
    }
    drain_output();
    read_channel(phase, channel);
    if (monitor_) suspects_ = monitor_->finish(must_stop(phase), record_);
    monitor_.reset();
    const std::string complaint = phase.runs_job() ? cards_.take_reports(record_) : "";

    const int status = tree_.leader_status().value_or(SIGKILL);
    PhaseOutcome outcome = outcome_of_status(status, status != 0 && count_memory_kills() > memory_kills,
                                             status == 0 ? "" : error_line(last_output_));
    const std::string aside = complaint.empty() ? "" : "; " + complaint;
    if (!complaint.empty() && status == 0) warn(complaint);
    if (status != 0) outcome.reason += aside;
    if (!ended) return {Ending::kTimedOut, phase.overdue + aside, outcome.exit_code, outcome.signal};
    if (stopped) return {Ending::kStopped, "stopped", outcome.exit_code, outcome.signal};
    return outcome;
  }

  void finish_sieve() {
    if (!sieve_) return;
    std::string problem = sieve_->finish();
    sieve_.reset();
    try {
      if (printed_ && record_.ending == Ending::kSucceeded) printed_->deliver();
    } catch (const Error& error) {
      problem = error.what();
    }
    if (record_.ending == Ending::kSucceeded) record_.output_problem = problem;
  }

  [[nodiscard]] bool must_stop(const Phase& phase) const override {
    return stop_requested_ && (phase.role != Role::kCleanUp || (is_hurried_ && phase.as_submitter));
  }

  void start(const Phase& written, const Fd& channel, const Fd& output) override {
    const Phase phase = cards_.given_to(written);
    auto [argv, variables] = phase_command(phase, exports_, spec_.secrets);
    if (temp_name_) temp_name_->apply(variables);
    if (record_.port != 0) variables["SWEEP_PORT"] = std::to_string(record_.port);
    if (phase.image) enter_image(spec_, phase, argv, variables);
    const Fd input = phase.input.empty() ? open_file("/dev/null", O_RDONLY) : memory_file(phase.input);
    ProcessStart request{std::move(argv),
                         std::move(variables),
                         phase.workdir,
                         phase.as_submitter ? &spec_.submitter : nullptr,
                         {{0, input.get()}, {1, output.get()}, {2, output.get()}}};
    if (printed_ && phase.role == Role::kJob) request.descriptors[1] = printed_->writing_end().get();
    if (channel && phase.role != Role::kCleanUp) request.descriptors[kChannelFd] = channel.get();
    if (phase.is_placed()) request.placement = spec_.placement;
    last_output_.clear();
    leader_time_.reset();
    clock_ = {};
    launched_at_ = unix_time();
    tree_.start(request);
  }

  void read_channel(const Phase& phase, const Fd& channel) {
    const std::string content = content_of_channel(channel);
    if (phase.role == Role::kProgram) record_.reply = content;
    if (phase.role == Role::kJob) record_cost(start_time_in_channel(content).value_or(launched_at_));
    if (phase.role == Role::kSetUp) record_exports(phase, exports_in_channel(content));
  }

  /// Activation is not the job's time.
  void record_cost(double activated_at) {
    const Seconds total = leader_time_.value_or(clock_.elapsed());
    const Seconds activation(activated_at - launched_at_);
    record_.wall_time = activation > Seconds::zero() && activation < total ? total - activation : total;
    record_.max_rss = tree_.max_rss();
  }

  void record_exports(const Phase& phase, const Exports& exported) {
    append(phase.as_submitter ? exports_.from_submitter : exports_.from_host, exported);
    exported_secrets_.add(secrets_in(exported));
    masker_.learn(exported_secrets_);
    pass_on_exported_secrets();
    if (!spec_.exports_file.empty())
      replace_file(spec_.exports_file, dump_json(exported), Durability::kOnDisk, 0600);
  }

  /// Serves the log and the monitor, and reaps children, meanwhile.
  bool wait_until(const std::function<bool()>& done, Seconds limit) override {
    for (const Stopwatch waited; !done();) {
      if (waited.elapsed() >= limit) return false;
      serve_what_is_ready(limit - waited.elapsed());
    }
    return true;
  }

  void serve_what_is_ready(Seconds longest) {
    const auto [readings, processes] = monitor_ ? monitor_->fds() : std::array{-1, -1};
    std::array<pollfd, 7> watched{{{signals_.get(), POLLIN, 0},
                                   {output_.read.get(), POLLIN, 0},
                                   {readings, POLLIN, 0},
                                   {processes, POLLIN, 0},
                                   {service_ && !has_seen_service_go_ ? service_->fd() : -1, POLLIN, 0},
                                   {sieve_ ? sieve_->fd() : -1, POLLIN, 0},
                                   {printed_ ? printed_->fd() : -1, POLLIN, 0}}};
    const Seconds until_sample = monitor_ ? monitor_->until_next_sample() : kForever;
    poll(watched.data(), watched.size(),
         poll_milliseconds(
             std::min({longest, until_sample, service_ ? ServiceLink::kBetweenLooks : kForever})));
    has_seen_service_go_ |= watched[4].revents != 0;
    if (watched[0].revents != 0) read_signals();
    if (watched[6].revents != 0) copy_printed();
    if (watched[1].revents != 0) copy_output();
    if (sieve_ && watched[5].revents != 0) sieve_->serve();
    if (monitor_ && (watched[2].revents != 0 || watched[3].revents != 0 ||
                     monitor_->until_next_sample() <= Seconds::zero()))
      monitor_->serve();
  }

  void read_signals() {
    signalfd_siginfo signal{};
    while (read(signals_.get(), &signal, sizeof signal) > 0) {
      is_hurried_ |= signal.ssi_signo == kHurrySignal;
      stop_requested_ |= signal.ssi_signo == SIGTERM || is_hurried_;
    }
    tree_.reap();
    if (tree_.leader_status() && !leader_time_) leader_time_ = clock_.elapsed();
  }

  bool copy_output() {
    std::array<char, 64 * kKiB> buffer;
    const ssize_t count = read(output_.read.get(), buffer.data(), buffer.size());
    // So that a job which prints a lot need not wait for us.
    if (count == std::ssize(buffer) && !std::exchange(is_pipe_widened_, true))
      fcntl(output_.read.get(), F_SETPIPE_SZ, kMiB);
    if (count > 0) take_output({buffer.data(), static_cast<std::size_t>(count)});
    return count > 0;
  }

  bool copy_printed() {
    const std::optional<std::string> piece = printed_ ? printed_->read() : std::nullopt;
    if (piece) take_output(*piece);
    return piece.has_value();
  }

  void take_output(std::string_view piece) {
    keep(masker_.feed(piece));
    // As it was printed, since a mask could take the place of a figure. What it finds is masked when it is
    // collected.
    if (sieve_) sieve_->feed(piece);
  }

  void keep(std::string_view text) {
    constexpr std::size_t kRemembered = 32 * kKiB;
    log_.write(text);
    last_output_ += text.substr(text.size() - std::min(text.size(), kRemembered));
    if (last_output_.size() > 2 * kRemembered) last_output_.erase(0, last_output_.size() - kRemembered);
  }

  // Bounded, because a leftover may keep the pipe full.
  void drain_output() {
    for (int reads = 0; reads < 32 && copy_printed();) ++reads;
    if (printed_) take_output(printed_->release());
    for (int reads = 0; reads < 32 && copy_output();) ++reads;
    if (tree_.empty()) keep(masker_.finish());
  }

  void warn(const std::string& text) {
    record_.warnings.push_back(text);
    log_.write("sweepd: " + text + "\n");
  }

  bool wait_for_empty_tree(Seconds limit) {
    return wait_until([&] { return tree_.empty(); }, limit);
  }

  /// Returns the processes that were there to end.
  std::vector<ProcessId> end_tree(Seconds grace) {
    std::vector<ProcessId> found = tree_.ask_to_end();
    wait_until([&] { return tree_.empty() || is_hurried_; },
               stop_requested_ ? std::min(grace, spec_.stop_grace.value_or(grace)) : grace);
    for (const Stopwatch killing; !tree_.empty() && killing.elapsed() < kKillPatience;) {
      tree_.kill_all();
      wait_for_empty_tree(std::max(killing.elapsed() / 10, Seconds(0.001)));
    }
    if (!tree_.empty()) record_.survivors = descendants_of(getpid());
    drain_output();
    return found;
  }

  void end_leftovers() {
    if (wait_for_empty_tree(kSettleTime) || !record_.survivors.empty()) return drain_output();
    report_leftovers(end_tree(spec_.phases.back().grace));
  }

  void report_leftovers(const std::vector<ProcessId>& found) {
    warn(found.empty() ? "ended leftover processes that kept forking"
                       : formatted("ended {}: {}", count_of(found.size(), "leftover process"),
                                   describe_processes(found)));
  }

  void close_folders() try { close_step_folders(spec_, record_); } catch (const Error& error) {
    warn(error.what());
  }

  /// Before the job, so that its files can be masked even if this process is lost.
  void pass_on_exported_secrets() const {
    if (exported_secrets_.masks().empty() || spec_.output_folder.empty()) return;
    const ActingAs submitter(spec_.submitter);
    replace_file(exported_secrets_file(spec_.temp_folder), dump_json(exported_secrets_), Durability::kOnDisk,
                 0600);
  }

  /// Waits for room if need be: without the record, the work would be done again.
  void publish() {
    const std::string text = dump_json(record_);
    const int file = record_file_.get();
    const Path name = spec_.folder / kStepExitFile;
    while (lseek(file, 0, SEEK_SET) != 0 || !try_write_all(file, text) ||
           ftruncate(file, static_cast<off_t>(text.size())) != 0 || fsync(file) != 0 ||
           rename(record_draft_.c_str(), name.c_str()) != 0) {
      if (errno != ENOSPC && errno != EDQUOT) fail_errno("write", name);
      std::this_thread::sleep_for(std::chrono::seconds(1));
    }
  }

  void linger() {
    wait_until([&] { return own_service_.has_died() || stop_requested_; }, kForever);
    const bool has_failed = is_service() && !stop_requested_;
    drain_output();
    if (!stop_requested_)
      try_write_all(try_open_file(spec_.folder / kStepSettledFile, O_WRONLY | O_CREAT, 0600).get(),
                    has_failed ? own_service_.cause_of_death() : "");
    end_tree(has_failed ? kGraceAfterFailure : spec_.phases.back().grace);
    log_.flush();
  }

  const StepSpec& spec_;
  Fd signals_ = watch_signals();
  ProcessTree tree_;
  Pipe output_ = make_pipe();
  bool is_pipe_widened_ = false;
  LogWriter log_;
  Masker masker_;
  Secrets exported_secrets_;
  std::string last_output_;
  Path record_draft_ = spec_.folder / "exit.draft";
  Fd record_file_ = open_file(record_draft_, O_WRONLY | O_CREAT, 0600);
  std::optional<ServiceLink> service_;  ///< Of an attempt.
  bool has_seen_service_go_ = false;
  StepCards cards_{spec_.watch};
  std::optional<Monitor> monitor_;
  std::vector<GpuProcess> suspects_;
  std::optional<Sieve> sieve_;
  std::optional<PrintedAnswer> printed_;
  bool has_folders_ = false;
  ExitRecord record_;
  OwnService own_service_{*this, spec_, tree_, record_};
  StepExports exports_;
  double launched_at_ = 0;
  Stopwatch clock_;
  std::optional<Seconds> leader_time_;
  bool stop_requested_ = false;
  bool is_hurried_ = false;
  std::optional<ShortTempName> temp_name_{spec_};
};

}  // namespace

void supervise(const StepSpec& spec) {
  const AvoidingCpus out_of_the_way(spec.placement.cpus);
  Supervisor(spec, announce_start(spec)).run();
}

}  // namespace sweepd
