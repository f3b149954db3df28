#include "daemon/run_cli/follow.hpp"

#include <unistd.h>
#include <csignal>

#include "base/clock.hpp"
#include "base/fd.hpp"
#include "base/format.hpp"
#include "base/screen.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "daemon/api/messages.hpp"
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
  bool is_live_ = is_capable_terminal(STDERR_FILENO);
};

class Follower {
 public:
  Follower(Client& client, const Following& following)
      : client_(client), following_(following), request_{following.run} {
    if (following.from_the_start) request_.after = 0;
    client_.patience = kFollowerPatience;
  }

  std::optional<std::int64_t> run() {
    for (;;) {
      client_.on_wait = [this](bool is_connected) { return while_waiting(is_connected); };
      const Encoded<RunNews> news = client_.call_encoded(request_);
      client_.on_wait = nullptr;
      if (!news.json.is_null()) take(news.decoded());
      if (latest_ && latest_->done) return latest_->id;
      if ((interrupts > interrupts_seen_ && !obey_interrupt()) || must_leave()) return std::nullopt;
    }
  }

 private:
  bool while_waiting(bool is_connected) {
    if (!is_connected && !std::exchange(is_cut_off_, true))
      line_.tell_above("lost the connection to sweepd; waiting for it to return");
    if (is_connected && latest_) line_.show(describe_progress(*latest_, age_.elapsed()));
    return interrupts > interrupts_seen_ || must_leave();
  }

  /// GitHub's runner sends its next signal after 7.5 seconds. The daemon finishes the teardown.
  [[nodiscard]] bool must_leave() const {
    return since_cancel_ && is_in_github_actions() && since_cancel_->elapsed() > Seconds(5.5);
  }

  void take(RunNews news) {
    for (const RunNews::Line& event : news.events) {
      // On a terminal the live line says what has started.
      if (!line_.is_live() || !event.start)
        line_.tell_above(event.warning ? "warning: " + event.text : event.text);
    }
    const bool is_same_hold = latest_ && latest_->held &&
                              latest_->held_kind.value_or(HoldKind()) == news.held_kind.value_or(HoldKind());
    if (news.held && !is_same_hold) line_.tell_above("the queue is held: " + *news.held);
    request_ = {run_name(news.id), news.after, news.situation};
    latest_ = std::move(news);
    age_ = {};
    is_cut_off_ = false;
  }

  /// Whether to go on following.
  bool obey_interrupt() {
    const std::string run = request_.run.text;
    const bool is_first = std::exchange(interrupts_seen_, interrupts) == 0;
    if (!is_first || !following_.interrupt_cancels) {
      line_.tell_above(formatted("run {0} goes on without us; 'sweepctl wait {0}' follows it", run));
      return false;
    }
    line_.tell_above(formatted("cancelling run {}; interrupt again to leave before its teardown ends", run));
    client_.patience = Seconds(10);
    since_cancel_.emplace();
    client_.call(CancelRun{request_.run});
    return true;
  }

  Client& client_;
  const Following& following_;
  WatchRun request_;
  std::optional<RunNews> latest_;
  Stopwatch age_;
  std::optional<Stopwatch> since_cancel_;
  LiveLine line_;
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

std::string describe_progress(const Progress& progress, Seconds age) {
  if (progress.state != RunState::kRunning)
    return progress.held
               ? "held: " + *progress.held
               : std::string(progress.started_at ? "set aside for a higher priority" : "waiting its turn") +
                     (progress.starts_in ? ", for about " + format_elapsed(*progress.starts_in) : "");
  std::string text =
      formatted("task {} of {}, {} elapsed", std::min(progress.tasks_done + 1, progress.tasks_total),
                progress.tasks_total, format_elapsed(progress.elapsed.value_or(Seconds(0)) + age));
  if (progress.verdicts)
    text += formatted(", {} of {} settled", progress.verdicts->settled, progress.verdicts->total);
  if (progress.contenders)
    text += formatted(", {} of {} left", count_of(progress.contenders->left, "contender"),
                      count_of(progress.contenders->total, "cell"));
  if (progress.time_left)
    text += formatted(", about {}{} left", format_elapsed(*progress.time_left - age),
                      progress.most_time_left ? " to " + format_elapsed(*progress.most_time_left - age) : "");
  const Text& doing = progress.activity ? progress.activity : progress.held;
  return doing ? text + ": " + *doing : text;
}

}  // namespace sweepd
