#include "base/process_handle.hpp"

#include <poll.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/wait.h>

#include <csignal>
#include <thread>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/format.hpp"
#include "base/kernel.hpp"

namespace sweepd {
namespace {

bool has_ended(pid_t pid) {
  const std::string stat = read_file_if_present(formatted("/proc/{}/stat", pid)).value_or("");
  const std::size_t name_end = stat.rfind(')');
  return name_end == std::string::npos ? !is_unreaped(pid) : stat.compare(name_end, 3, ") Z") == 0;
}

void announce_end(pid_t pid, const std::weak_ptr<Fd>& listener) {
  constexpr std::chrono::milliseconds kBetweenLooks{20};
  // Only a child can be waited for. It is left for its owner to reap.
  siginfo_t ignored{};
  const bool was_child = waitid(P_PID, static_cast<id_t>(pid), &ignored, WEXITED | WNOWAIT) == 0;
  while (!was_child && !listener.expired() && !has_ended(pid)) std::this_thread::sleep_for(kBetweenLooks);
  if (const std::shared_ptr<Fd> event = listener.lock()) eventfd_write(event->get(), 1);
}

std::shared_ptr<Fd> start_waiting_for(pid_t pid) {
  auto event = std::make_shared<Fd>(eventfd(0, EFD_CLOEXEC));
  if (!*event) fail_errno("watch", formatted("process {}", pid));
  // The thread must take no signal that is meant for a signalfd.
  sigset_t all;
  sigset_t own;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &own);
  std::thread(announce_end, pid, std::weak_ptr(event)).detach();
  pthread_sigmask(SIG_SETMASK, &own, nullptr);
  return event;
}

}  // namespace

bool is_unreaped(pid_t pid) { return pid > 0 && (kill(pid, 0) == 0 || errno == EPERM); }

ProcessHandle::ProcessHandle(pid_t pid) : pidfd_(static_cast<int>(syscall(kernel::kPidfdOpen, pid, 0))) {
  // An old seccomp profile answers EPERM for a call that it does not know.
  const bool is_unsupported = !pidfd_ && (errno == ENOSYS || errno == EPERM);
  if (pidfd_ || (is_unsupported && is_unreaped(pid))) pid_ = pid;
}

ProcessHandle& ProcessHandle::operator=(ProcessHandle&& other) noexcept {
  pid_ = std::exchange(other.pid_, 0);
  pidfd_ = std::move(other.pidfd_);
  ended_ = std::move(other.ended_);
  return *this;
}

int ProcessHandle::fd() const {
  if (pidfd_ || pid_ == 0) return pidfd_.get();
  if (!ended_) ended_ = start_waiting_for(pid_);
  return ended_->get();
}

bool ProcessHandle::signal(int number) const {
  if (pidfd_) return syscall(kernel::kPidfdSendSignal, pidfd_.get(), number, nullptr, 0) == 0;
  pollfd seen{ended_ ? ended_->get() : -1, POLLIN, 0};
  return pid_ > 0 && poll(&seen, 1, 0) == 0 && kill(pid_, number) == 0;
}

}  // namespace sweepd
