#include "daemon/workers.hpp"

#include <csignal>

#include "base/clock.hpp"
#include "base/subprocess.hpp"
#include "base/units.hpp"
#include "daemon/protocol.hpp"
#include "daemon/stream.hpp"

namespace sweepd {

namespace {

Child start_worker(const Daemon& daemon, const WorkerCall& call, Fd& answers) try {
  const Fd input = memory_file(dump_json(call.request));
  Pipe pipe = make_pipe();
  answers = std::move(pipe.read);
  return spawn({.argv = {is_transfer(call.operation) ? own_program("sweepd-transfer") : daemon.worker_program,
                         std::string(name_of(call.operation)), dump_json(call.user)},
                .descriptors = {input.get(), pipe.write.get(), STDERR_FILENO},
                .new_session = true});
} catch (const Error& error) {
  throw Error(Fault::kUnreachable, error.what());
}

}  // namespace

Async<Json> call_worker(const Daemon& daemon, WorkerCall call) {
  constexpr Bytes kLongestAnswer = 128 * kMiB;
  const std::string name(name_of(call.operation));
  Fd answers;
  const Child worker = start_worker(daemon, call, answers);
  bool has_answered = false;
  const Finally end_worker([&] {
    // It is our child and not yet reaped, so its group is still its own.
    if (!has_answered && signal_process(worker.process, SIGKILL)) kill(-worker.pid, SIGKILL);
  });

  const Interest first_answer{.readable = answers.get(), .timeout = Seconds(0.25)};
  while (call.is_unwanted) {
    const bool is_there = co_await wait_for(first_answer);
    if (is_there) break;
    if (call.is_unwanted()) fail(Fault::kFailure, "the {} worker was stopped", name);
  }
  LineStream stream(std::move(answers));
  for (const Stopwatch clock;;) {
    const auto line = co_await stream.read_line(kLongestAnswer, call.timeout - clock.elapsed());
    if (!line && clock.elapsed() >= call.timeout)
      fail(Fault::kFailure, "the {} worker took longer than {}", name, format_duration(call.timeout));
    if (!line) fail(Fault::kFailure, "the {} worker ended without an answer; see sweepd's log", name);
    Json answer = parse_json(*line);
    has_answered = !answer.contains("part");
    if (has_answered) co_return decode_reply(std::move(answer));
    call.on_part(answer.at("part"));
  }
}

Async<Trimmed> trim_user_cache(const Daemon& daemon, Identity user, TrimRequest request) {
  request.cache = daemon.layout.cache(user.uid);
  const WorkerCall call{user, Operation::kTrim, request};
  try {
    const Json answer = co_await call_worker(daemon, call);
    co_return answer.get<Trimmed>();
  } catch (const std::exception& error) {
    log_warning(formatted("cannot trim {}: {}", request.cache.string(), error.what()));
  }
  co_return Trimmed();
}

Async<> free_caches(Daemon& daemon, TrimRequest request) {
  if (daemon.store.allocations.any_open()) co_return;
  for (const Identity& user : daemon.store.runs.submitters()) {
    const Trimmed trimmed = co_await trim_user_cache(daemon, user, request);
    if (trimmed.freed > 0)
      log_warning(formatted("disk space is short; freed {} of user {}'s cache", format_size(trimmed.freed),
                            user.uid));
  }
  ++daemon.cache_generation;
}

}  // namespace sweepd
