#include "daemon/workers.hpp"

#include <csignal>

#include "base/clock.hpp"
#include "base/subprocess.hpp"
#include "base/units.hpp"
#include "daemon/protocol.hpp"
#include "daemon/stream.hpp"

namespace sweepd {

Async<Json> call_worker(const Daemon& daemon, WorkerCall call) {
  constexpr Bytes kLongestAnswer = 128 * kMiB;
  const Fd input = memory_file(dump_json(call.request));
  Pipe answers = make_pipe();
  const std::string name(name_of(call.operation));
  const Child worker = spawn({.argv = {daemon.worker_program, name, dump_json(call.user)},
                              .descriptors = {input.get(), answers.write.get(), STDERR_FILENO},
                              .new_session = true});
  answers.write = {};
  bool has_answered = false;
  const Finally end_worker([&] {
    if (!has_answered) signal_process(worker.process, SIGKILL);
  });

  LineStream stream(std::move(answers.read));
  for (const Stopwatch clock;;) {
    const auto line = co_await stream.read_line(kLongestAnswer, call.timeout - clock.elapsed());
    if (!line && clock.elapsed() >= call.timeout)
      fail(Fault::kFailure, "the {} worker took longer than {}", name, format_duration(call.timeout));
    if (!line) fail(Fault::kFailure, "the {} worker ended without an answer; see sweepd's log", name);
    const Json answer = parse_json(*line);
    has_answered = !answer.contains("part");
    if (has_answered) co_return decode_reply(answer);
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

}  // namespace sweepd
