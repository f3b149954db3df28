#include "daemon/core/loop.hpp"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/use_awaitable.hpp>

#include "base/clock.hpp"
#include "base/error.hpp"

namespace sweepd {
namespace {

namespace asio = boost::asio;

// Not one of Asio's timers: once one has been used, Asio wakes every five minutes for good.
Fd timer_for(Seconds duration) {
  const auto nanoseconds = std::max<std::int64_t>(static_cast<std::int64_t>(duration.count() * 1e9), 1);
  const itimerspec once{.it_value = {nanoseconds / 1'000'000'000, nanoseconds % 1'000'000'000}};
  Fd timer(timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC));
  if (timerfd_settime(timer.get(), 0, &once, nullptr) != 0) fail_errno("start", "a timer");
  return timer;
}

void watch_for(const Fd& poller, int fd, std::uint32_t events) {
  epoll_event event{.events = events};
  if (fd >= 0 && epoll_ctl(poller.get(), EPOLL_CTL_ADD, fd, &event) != 0) fail_errno("watch", "a descriptor");
}

Async<bool> wait_or_wake(Interest interest, int wake, bool can_watch = true) {
  Fd timer;
  Fd poller;
  try {
    if (interest.timeout) timer = timer_for(*interest.timeout);
    poller = Fd(epoll_create1(EPOLL_CLOEXEC));
    for (const int fd : {interest.readable, timer.get(), wake}) watch_for(poller, fd, EPOLLIN);
    watch_for(poller, interest.writable, EPOLLOUT);
    watch_for(poller, interest.hung_up, EPOLLHUP);
  } catch (const Error&) {
    can_watch = false;
  }
  if (!can_watch || !poller) {
    // Every caller looks again, so without descriptors the daemon slows down and lives.
    constexpr Seconds kPause{0.005};
    poll(nullptr, 0, poll_milliseconds(kPause));
    const auto loop = co_await asio::this_coro::executor;
    co_await asio::post(loop, asio::use_awaitable);
    co_return interest.timeout.value_or(2 * kPause) > kPause;
  }
  const auto executor = co_await asio::this_coro::executor;
  asio::posix::stream_descriptor ready(executor, poller.release());
  co_await ready.async_wait(asio::posix::stream_descriptor::wait_read, asio::use_awaitable);
  pollfd expired{timer.get(), POLLIN, 0};
  co_return !timer || poll(&expired, 1, 0) == 0;
}

}  // namespace

struct Loop::Context {
  asio::io_context io{1};
};

Loop::Loop() : context_(std::make_unique<Context>()) {}
Loop::~Loop() = default;

void Loop::start(Async<> task) {
  asio::co_spawn(context_->io, std::move(task), [](const std::exception_ptr& error) {
    if (error) std::rethrow_exception(error);
  });
}

void Loop::run() {
  context_->io.restart();
  context_->io.run();
}
void Loop::stop() { context_->io.stop(); }

Async<bool> wait_for(Interest interest) { return wait_or_wake(interest, -1); }

Async<> sleep_for(Seconds duration) {
  const Interest nothing{.timeout = duration};
  co_await wait_for(nothing);
}

Async<> Crew::start(Async<> task) {
  const auto loop = co_await asio::this_coro::executor;
  ++size_;
  asio::co_spawn(loop, std::move(task), [this](const std::exception_ptr& error) {
    --size_;
    if (!failure_) failure_ = error;
    ended_.notify();
  });
}

Async<> Crew::join() {
  const Interest nothing_else;
  while (size_ > 0) co_await ended_.wait(nothing_else);
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

void Signal::notify() {
  for (const int waiter : waiters_) eventfd_write(waiter, 1);
}

Async<bool> Signal::wait(Interest interest) {
  const Fd wake(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
  waiters_.insert(wake.get());
  const Finally forget([&] { waiters_.erase(wake.get()); });
  co_return co_await wait_or_wake(interest, wake.get(), wake.get() >= 0);
}

}  // namespace sweepd
