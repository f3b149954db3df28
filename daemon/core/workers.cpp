#include "daemon/core/workers.hpp"

#include <unistd.h>
#include <csignal>

#include "base/clock.hpp"
#include "base/error.hpp"
#include "base/fd.hpp"
#include "base/json.hpp"
#include "base/subprocess.hpp"
#include "base/units.hpp"
#include "daemon/core/log.hpp"
#include "daemon/core/messages.hpp"
#include "daemon/core/stream.hpp"
#include "daemon/protocol/wire.hpp"
#include "runners/launcher.hpp"

namespace sweepd {
namespace {

Child start_worker(const WorkerCall& call, Fd& answers) try {
  const Fd input = memory_file(dump_json(call.request));
  Pipe pipe = make_pipe();
  answers = std::move(pipe.read);
  // No variables: the daemon's may hold credentials.
  return spawn({
      .argv = {own_program(call.program), call.name,
               dump_json(WorkerGreeting{WorkerGreeting::kVersion, call.user, getpid()})},
      .descriptors = {input.get(), pipe.write.get(), STDERR_FILENO},
      .new_session = true,
  });
} catch (const std::exception& error) {
  fail(Fault::kUnreachable, "cannot start the {} worker: {}", call.name, error.what());
}

void require_wanted(const WorkerCall& call) {
  if (call.is_unwanted && call.is_unwanted()) fail(Fault::kFailure, "the {} worker was stopped", call.name);
}

Async<Json> try_worker(const WorkerCall& call) {
  constexpr Bytes kLongestAnswer = 128 * kMiB;
  const char* name = call.name;

  Fd answers;
  const Child worker = start_worker(call, answers);
  bool has_answered = false;
  const Finally end_worker([&] {
    // It is our child and not yet reaped, so its group is still its own.
    if (!has_answered && worker.process.signal(SIGKILL)) kill(-worker.pid, SIGKILL);
  });

  const Seconds between_looks = call.is_unwanted ? Seconds(0.25) : call.timeout;
  const Stopwatch clock;
  LineStream stream(std::move(answers));
  for (;;) {
    const auto line =
        co_await stream.read_line(kLongestAnswer, std::min(between_looks, call.timeout - clock.elapsed()));
    if (!line && clock.elapsed() >= call.timeout)
      fail(Fault::kFailure, "the {} worker took longer than {}", name, format_duration(call.timeout));
    if (!line && !stream.has_ended()) {
      require_wanted(call);
      continue;
    }
    if (!line)
      throw WorkerLost(Fault::kFailure,
                       formatted("the {} worker ended without an answer; see sweepd's log", name));
    if (auto result = call.is_verbatim ? decode_verbatim(*line) : std::nullopt) {
      has_answered = true;
      co_return Json(std::move(result->json));
    }
    Json answer = parse_json(*line);
    has_answered = !answer.contains("part");
    if (has_answered) co_return decode_reply(std::move(answer));
    call.on_part(answer.at("part"));
    require_wanted(call);
  }
}

}  // namespace

Async<Json> run_worker(WorkerCall call) {
  for (int repeats = call.may_repeat ? 2 : 0;; --repeats) {
    try {
      co_return co_await try_worker(call);
    } catch (const WorkerLost& error) {
      if (repeats == 0) throw;
      log_warning(formatted("{}; starting it again", error.what()));
    }
  }
}

Async<> remove_as(Identity user, Path folder) {
  const RemoveTree removal{{folder}};
  try {
    co_await call_worker(user, removal);
  } catch (const Error& error) {
    log_warning(formatted("cannot remove {}: {}", folder.string(), error.what()));
  }
}

}  // namespace sweepd
