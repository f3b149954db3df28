#pragma once

#include <functional>

#include "base/identity.hpp"
#include "daemon/core/loop.hpp"
#include "daemon/core/turns.hpp"
#include "daemon/protocol/message.hpp"
#include "daemon/protocol/wire.hpp"
#include "db/run_store.hpp"
#include "db/store.hpp"

namespace sweepd {

/// A request, and who sent it.
struct Call {
  Identity identity;
  int connection = -1;
  Request request;

  [[nodiscard]] bool is_administrator() const;
  [[nodiscard]] bool is_among(const Strings& users) const;
  [[nodiscard]] bool is_in_group(const std::string& name) const;
  [[nodiscard]] bool may_change(const RunRow& run) const { return is_owner_of(run) || is_administrator(); }
  [[nodiscard]] bool is_owner_of(const RunRow& run) const {
    return run.submitter.identity.uid == identity.uid;
  }
  /// Whose rights the caller's commands and files get. Throws if this daemon cannot give them theirs.
  [[nodiscard]] Submitter submitter() const;
};

RunRow find_run(Store& store, const RunName& name);
/// The same, if the caller may change it.
RunRow find_own_run(Store& store, const RunName& name, const Call& call);
/// Whether the caller may change it, or is in its sweep's `team`.
bool may_look_after(Store& store, const RunRow& run, const Call& call);
/// The run, if the caller may do that.
RunRow find_run_to_look_after(Store& store, const RunName& name, const Call& call);
/// For a new run of its sweep, as to "profile" it. Not even root may: the sweep is its owner's code.
RunRow find_run_to(std::string_view action, Store& store, const RunName& name, const Call& call);

bool is_administrator(uid_t uid);
/// By name or number. An administrator always is.
bool is_among(uid_t uid, const Strings& users);
/// The number, for a user without a name.
std::string user_name(uid_t uid);
uid_t user_id(const std::string& name);
/// By name or number.
std::optional<gid_t> group_id(const std::string& name);

/// A reply, whose longest list may follow in pieces.
struct Response {  // NOLINT(bugprone-exception-escape): as any holder of a Json.
  Json result;
  const char* list = nullptr;
  std::function<Json()> more;        ///< Gives the next items, and at the end none.
  std::optional<Verbatim> verbatim;  ///< In place of all that.
};

template <typename Reply>
Response answer_of(const Reply& reply) {
  if constexpr (requires { reply.more_tasks; }) {
    if (reply.more_tasks) return {reply, "tasks", [more = reply.more_tasks] { return Json(more()); }};
  }
  if constexpr (std::is_same_v<Reply, Response>) {
    return reply;
  } else {
    return {reply};
  }
}

/// Commands that start workers wait for a turn, each kind in a queue of its own. A run's own workers need
/// none.
enum class Lane {
  kReports,      ///< Its worker may hold a whole run in memory.
  kSubmissions,  ///< Its worker may wait for a network.
};

/// What the socket answers.
class Commands {
 public:
  /// A handler takes its request, the call, and the owners that it uses. It returns the request's reply, at
  /// once or as a coroutine, and perhaps still encoded.
  template <typename Result, typename R, typename... Owners>
  void add(Result (*handler)(const R&, const Call&, Owners&...), std::type_identity_t<Owners>&... owners) {
    handlers_[R::kName] = [handler, &owners...](const Call& call) {
      return answer(handler, call, owners...);
    };
  }

  /// The same for one that starts workers, one at a time.
  template <typename Result, typename R, typename... Owners>
  void add(Lane lane, Result (*handler)(const R&, const Call&, Owners&...),
           std::type_identity_t<Owners>&... owners) {
    handlers_[R::kName] = [&turns = lane == Lane::kReports ? reports_ : submissions_, handler,
                           &owners...](const Call& call) {
      return answer_in_turn(turns, call, answer(handler, call, owners...));
    };
  }
  [[nodiscard]] Async<Response> dispatch(const Call& call) const;

 private:
  template <typename Result, typename R, typename... Owners>
  static Async<Response> answer(Result (*handler)(const R&, const Call&, Owners&...), const Call& call,
                                std::type_identity_t<Owners>&... owners) {
    using Reply = typename R::Reply;
    const auto request = call.request.as<R>();
    if constexpr (std::is_same_v<Result, Reply>) {
      const Reply reply = handler(request, call, owners...);  // Named, or GCC 14 crashes.
      co_return answer_of(reply);
    } else if constexpr (std::is_same_v<Result, Async<Reply>>) {
      const Reply reply = co_await handler(request, call, owners...);
      co_return answer_of(reply);
    } else if constexpr (std::is_same_v<Result, Async<Verbatim>>) {
      Response passed_on;
      passed_on.verbatim = co_await handler(request, call, owners...);
      co_return passed_on;
    } else {
      Encoded<Reply> reply = co_await handler(request, call, owners...);
      Response passed_on;
      passed_on.result = std::move(reply.json);
      co_return passed_on;
    }
  }

  static Async<Response> answer_in_turn(Turns& turns, const Call& call, Async<Response> work);

  std::map<std::string, std::function<Async<Response>(const Call&)>> handlers_;
  Turns reports_{4};
  Turns submissions_{8};
};

}  // namespace sweepd
