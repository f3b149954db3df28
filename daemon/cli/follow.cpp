#include "daemon/cli/follow.hpp"

#include <unistd.h>

#include <csignal>

#include "base/clock.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "daemon/cli/output.hpp"

namespace sweepd {
namespace {

/// Long enough for a reboot.
constexpr Seconds kFollowerPatience{30 * 60};

volatile std::sig_atomic_t interrupts = 0;

/// The bottom line of the terminal, rewritten in place. In a pipe it does nothing.
class LiveLine {
 public:
  LiveLine() = default;
  LiveLine(const LiveLine&) = delete;
  LiveLine& operator=(const LiveLine&) = delete;
  ~LiveLine() { show(""); }

  [[nodiscard]] bool is_live() const { return is_live_; }

  void show(const std::string& text) const {
    if (!is_live_) return;
    // A line that wrapped could not be erased.
    const std::size_t columns = terminal_columns(STDERR_FILENO).value_or(80);
    try_write_all(STDERR_FILENO, "\r\x1b[K" + one_line(text, columns - 5));
  }

  void tell_above(const std::string& text) const {
    show("");
    tell(text);
  }

 private:
  static bool is_capable_terminal() {
    const char* kind = std::getenv("TERM");
    return isatty(STDERR_FILENO) == 1 && (kind == nullptr || std::string_view(kind) != "dumb");
  }

  bool is_live_ = is_capable_terminal();
};

class Follower {
 public:
  Follower(Client& client, const Following& following)
      : client_(client), following_(following), request_{{"run", following.run}} {
    if (following.from_the_start) request_["after"] = 0;
    client_.patience = kFollowerPatience;
  }

  std::optional<std::int64_t> run() {
    for (;;) {
      client_.on_wait = [this](bool is_connected) { return while_waiting(is_connected); };
      const Json progress = client_.call("watch", request_);
      client_.on_wait = nullptr;
      if (!progress.is_null()) take(progress);
      if (!progress.is_null() && progress.at("done")) return progress.at("id").get<std::int64_t>();
      if ((interrupts > interrupts_seen_ && !obey_interrupt()) || must_leave()) return std::nullopt;
    }
  }

 private:
  bool while_waiting(bool is_connected) {
    if (!is_connected && !std::exchange(is_cut_off_, true))
      line_.tell_above("lost the connection to sweepd; waiting for it to return");
    if (is_connected && !latest_.is_null()) line_.show(describe_progress(latest_, age_.elapsed()));
    return interrupts > interrupts_seen_ || must_leave();
  }

  /// GitHub's runner sends its next signal after 7.5 seconds. The daemon finishes the teardown.
  [[nodiscard]] bool must_leave() const {
    return since_cancel_ && is_in_github_actions() && since_cancel_->elapsed() > Seconds(5.5);
  }

  void take(const Json& progress) {
    for (const Json& event : progress.at("events")) {
      const std::string text = shown(event.at("text"));
      // On a terminal the live line says what has started.
      if (!line_.is_live() || !text.ends_with(": started"))
        line_.tell_above(event.at("warning") ? "warning: " + text : text);
    }
    const std::string held = shown(progress.at("held"));
    const std::string kind = held.substr(0, held.find(':'));
    if (!held.empty() && kind != held_for_) line_.tell_above("the queue is held: " + held);
    held_for_ = kind;
    request_ = {
        {"run", progress.at("id")}, {"after", progress.at("after")}, {"situation", progress.at("situation")}};
    latest_ = progress;
    age_ = {};
    is_cut_off_ = false;
  }

  /// Whether to go on following.
  bool obey_interrupt() {
    const std::string run = shown(request_.at("run"));
    const bool is_first = std::exchange(interrupts_seen_, interrupts) == 0;
    if (!is_first || !following_.interrupt_cancels) {
      line_.tell_above(formatted("run {0} goes on without us; 'sweepctl wait {0}' follows it", run));
      return false;
    }
    line_.tell_above(formatted("cancelling run {}; interrupt again to leave before its teardown ends", run));
    client_.patience = Seconds(10);
    since_cancel_.emplace();
    client_.call("cancel", {{"run", request_.at("run")}});
    return true;
  }

  Client& client_;
  const Following& following_;
  Json request_;
  Json latest_;
  Stopwatch age_;
  std::optional<Stopwatch> since_cancel_;
  LiveLine line_;
  std::string held_for_;
  bool is_cut_off_ = false;
  std::sig_atomic_t interrupts_seen_ = 0;
};

}  // namespace

void catch_interrupts() {
  struct sigaction action {};
  action.sa_handler = [](int /*signal*/) { interrupts = interrupts + 1; };
  for (const int signal : {SIGINT, SIGTERM}) sigaction(signal, &action, nullptr);
}

bool was_interrupted() { return interrupts > 0; }

std::optional<std::int64_t> follow_run(Client& client, const Following& following) {
  return Follower(client, following).run();
}

std::string describe_progress(const Json& progress, Seconds age) {
  if (progress.at("state") != "running")
    return progress.at("held").is_null() ? "waiting its turn" : "held: " + shown(progress.at("held"));
  const auto total = progress.at("tasks_total").get<std::int64_t>();
  std::string text = formatted("task {} of {}, {} elapsed",
                               std::min(progress.at("tasks_done").get<std::int64_t>() + 1, total), total,
                               format_elapsed(progress.at("elapsed").get<Seconds>() + age));
  if (!progress.at("time_left").is_null())
    text += formatted(", about {} left", format_elapsed(progress.at("time_left").get<Seconds>() - age));
  const Json& doing = progress.at("activity").is_null() ? progress.at("held") : progress.at("activity");
  return doing.is_null() ? text : text + ": " + shown(doing);
}

}  // namespace sweepd
