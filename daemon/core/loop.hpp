#pragma once

// The event loop. Only loop.cpp pays for Asio's I/O headers.
//
// GCC 12 destroys the members of a braced temporary twice inside `co_await f(Spec{...})`: name such values
// first.

// clang-format off
#include <utility>  // Boost 1.81's awaitable.hpp needs it first.
#include <boost/asio/awaitable.hpp>
// clang-format on
#include <functional>
#include <memory>
#include <set>

#include "base/fd.hpp"

namespace sweepd {

template <typename T = void>
using Async = boost::asio::awaitable<T>;

class Loop {
 public:
  Loop();
  Loop(const Loop&) = delete;
  Loop& operator=(const Loop&) = delete;
  ~Loop();

  /// An exception that escapes the task comes out of run().
  void start(Async<> task);
  void run();
  void stop();

 private:
  struct Context;
  std::unique_ptr<Context> context_;
};

/// What to wait for; -1 for nothing.
struct Interest {
  int readable = -1;
  int writable = -1;
  int hung_up = -1;
  std::optional<Seconds> timeout;
};

/// False if the timeout passed. While the process is out of descriptors, it may return early.
Async<bool> wait_for(Interest interest);
Async<> sleep_for(Seconds duration);
/// Between two pieces of long work: time for a client to connect, ask and be answered.
inline Async<> let_others_run() { return sleep_for(Seconds(0.001)); }

/// Wakes coroutines that wait for some condition, which they then check again.
class Signal {
 public:
  void notify();
  /// Also returns when `interest` is met. False if its timeout passed.
  Async<bool> wait(Interest interest);

 private:
  std::set<int> waiters_;
};

/// Runs coroutines side by side. Whoever starts one must wait until none is left.
class Crew {
 public:
  /// Notifies `ended` as each ends.
  explicit Crew(Signal& ended) : ended_(ended) {}

  Async<> start(Async<> task);
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool has_failed() const { return failure_ != nullptr; }
  /// Waits for all, and then throws what the first that failed has thrown.
  Async<> join();

 private:
  Signal& ended_;
  std::size_t size_ = 0;
  std::exception_ptr failure_;
};

/// Runs a function when its scope ends, also if that is because the loop is destroyed.
class Finally {
 public:
  explicit Finally(std::function<void()> action) : action_(std::move(action)) {}
  Finally(const Finally&) = delete;
  Finally& operator=(const Finally&) = delete;
  ~Finally() { action_(); }

 private:
  std::function<void()> action_;
};

}  // namespace sweepd
