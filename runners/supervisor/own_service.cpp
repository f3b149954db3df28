#include "runners/supervisor/own_service.hpp"

#include <algorithm>

#include "base/clock.hpp"
#include "base/secrets/masker.hpp"
#include "base/text.hpp"
#include "runners/local/processes.hpp"
#include "runners/supervisor/phase_command.hpp"
#include "runners/supervisor/ports.hpp"

namespace sweepd {

PhaseOutcome OwnService::start(const Phase& phase, const Fd& output) {
  record_.port = find_free_port(spec_.slot);
  memory_kills_ = count_memory_kills();
  runner_.start(phase, channel_ = memory_file(), output);
  tree_.keep_as_service();
  return {};
}

std::string OwnService::cause_of_death() const {
  const int status = tree_.service_status().value_or(0);
  return status == 0 ? "exit 0" : outcome_of_status(status, count_memory_kills() > memory_kills_, "").reason;
}

PhaseOutcome OwnService::try_ready(const Phase& phase, Seconds limit) {
  if (phase.script.empty())
    return accepts_connection(record_.port) ? PhaseOutcome()
                                            : PhaseOutcome{Ending::kFailed, "nothing listens on $SWEEP_PORT"};
  const Fd said = memory_file();
  runner_.start(phase, {}, said);
  runner_.wait_until([&] { return tree_.leader_status() || has_died() || runner_.must_stop(phase); }, limit);
  const std::optional<int> status = tree_.leader_status();
  tree_.kill_leader();
  if (!status) return {Ending::kTimedOut, "'ready' does not end"};
  PhaseOutcome outcome =
      outcome_of_status(*status, false, last_line(Masker(spec_.secrets).mask(content_of_channel(said))));
  outcome.reason = "'ready' gave " + outcome.reason;
  return outcome;
}

PhaseOutcome OwnService::await_readiness(const Phase& phase) {
  constexpr int kNotFound = 127;
  const Stopwatch waited;
  const auto is_over = [&] { return has_died() || runner_.must_stop(phase); };
  PhaseOutcome last{Ending::kFailed};
  while (!is_over() && waited.elapsed() < phase.timeout && last.exit_code != kNotFound) {
    const PhaseOutcome tried = try_ready(
        phase, std::min(phase.timeout - waited.elapsed(), std::max(phase.timeout / 4, waited.elapsed())));
    if (tried.ending != Ending::kTimedOut || last.reason.empty()) last = tried;
    if (last.ending == Ending::kSucceeded && !has_died()) {
      const auto activated_at = start_time_in_channel(content_of_channel(channel_));
      record_.start_up = activated_at ? Seconds(unix_time() - *activated_at) : waited.elapsed();
      record_.was_listening = is_listened_on(record_.port);
      return {};
    }
    // So the start-up is known to about 2%.
    runner_.wait_until(is_over, std::clamp(waited.elapsed() / 50, Seconds(0.01), Seconds(2)));
  }
  if (runner_.must_stop(phase)) return {Ending::kStopped, "stopped"};
  if (has_died()) return {Ending::kFailed, "it died before it was ready: " + cause_of_death()};
  return {Ending::kFailed,
          last.exit_code == kNotFound ? last.reason : formatted("{} ({})", phase.overdue, last.reason)};
}

}  // namespace sweepd
