#pragma once

#include <functional>

#include "base/identity.hpp"
#include "daemon/core/loop.hpp"
#include "daemon/protocol/message.hpp"
#include "daemon/protocol/operations.hpp"

namespace sweepd {

struct WorkerCall {
  Identity user;
  const char* name = "";
  Json request;
  const char* program = kWorkerProgram;
  Seconds timeout{6 * 3600};
  bool may_repeat = false;  ///< If its process is killed.
  std::function<void(const Json& part)> on_part;
  std::function<bool()> is_unwanted;
  bool is_verbatim = false;  ///< Its result then comes as text.
};

/// Its process ended without an answer, which says nothing of the operation.
class WorkerLost : public Error {
 public:
  using Error::Error;
};

Async<Json> run_worker(WorkerCall call);

template <typename Reply>
Async<Reply> decode_answer(Async<Json> answer) {
  const Json json = co_await std::move(answer);
  co_return json.get<Reply>();
}

/// One operation, in a process with a user's rights. They can tamper with that process, so its answer may
/// decide only what happens to their own runs.
template <typename Op>
class Worker {
 public:
  Worker(const Identity& user, const Op& operation) : call_{user, Op::kName, operation} {
    if constexpr (requires { Op::kProgram; }) call_.program = Op::kProgram;
    if constexpr (requires { Op::kTimeout; }) call_.timeout = Op::kTimeout;
    if constexpr (requires { Op::kMayRepeat; }) call_.may_repeat = Op::kMayRepeat;
  }

  void end_within(Seconds limit) { call_.timeout = std::min(call_.timeout, limit); }

  /// Gets what the worker sends ahead of its result.
  template <typename Take>
  void on_part(Take take) {
    call_.on_part = [take](const Json& part) { take(part.get<typename Op::Part>()); };
  }
  /// Asked a few times a second. True ends it, with an error.
  void stop_when(std::function<bool()> is_unwanted) { call_.is_unwanted = std::move(is_unwanted); }

  /// Throws the worker's error: kUnreachable if it cannot start.
  [[nodiscard]] Async<typename Op::Reply> answer() const {
    return decode_answer<typename Op::Reply>(run_worker(call_));
  }
  [[nodiscard]] Async<Encoded<typename Op::Reply>> encoded_answer() const {
    return encoded(run_worker(call_));
  }

  [[nodiscard]] Async<Verbatim> verbatim_answer() const {
    WorkerCall call = call_;
    call.is_verbatim = true;
    return verbatim(run_worker(call));
  }

 private:
  static Async<Verbatim> verbatim(Async<Json> answer) {
    Json text = co_await std::move(answer);
    Verbatim reply{std::move(text.get_ref<std::string&>())};
    co_return reply;
  }

  static Async<Encoded<typename Op::Reply>> encoded(Async<Json> answer) {
    Encoded<typename Op::Reply> reply;
    reply.json = co_await std::move(answer);
    co_return reply;
  }

  WorkerCall call_;
};

template <typename Op>
Async<typename Op::Reply> call_worker(const Identity& user, const Op& operation) {
  return Worker(user, operation).answer();
}

/// With the daemon's own rights.
template <typename Op>
Async<typename Op::Reply> call_worker(const Op& operation) {
  return call_worker(own_identity(), operation);
}

/// A failure is only logged.
Async<> remove_as(Identity user, Path folder);

}  // namespace sweepd
