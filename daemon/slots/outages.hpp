// The slots that are out of use, and when each is worth another look.
#pragma once

#include "daemon/protocol/hold.hpp"
#include "daemon/run/clearance.hpp"
#include "daemon/slots/slot_board.hpp"

namespace sweepd {

class Outages {
 public:
  /// A card is often still busy, or lists a process, just after a task.
  static constexpr Seconds kSettling{2};

  /// Until a later look finds it free. True once, when it has lasted or is plainly no after-effect.
  bool note(const Slot& slot, const Hold& cause) {
    Outage& outage = passing_[slot.gpus.devices()];
    outage.since_look = {};
    looks_.erase(slot.gpus.devices());
    latest_ = cause;
    return (cause.kind != HoldKind::kGpuBusy || outage.since_start.elapsed() > kSettling) &&
           !std::exchange(outage.is_told, true);
  }
  void clear(const Slot& slot) {
    passing_.erase(slot.gpus.devices());
    looks_[slot.gpus.devices()] = {};
  }

  /// An attempt ends with a look at its cards. If that found nothing, it serves for the next task as well.
  void note_end(const std::string& devices, bool was_clean) {
    if (!was_clean) looks_.erase(devices);
    if (looks_.contains(devices)) looks_.at(devices).since_attempt = {};
  }
  /// After a time in which anything may have come onto the cards, such as a pause.
  void forget_looks() { looks_.clear(); }
  /// That look cannot tell a busy card from the job's own work, so it does not serve for long.
  [[nodiscard]] bool needs_look(const Slot& slot) const {
    const auto found = looks_.find(slot.gpus.devices());
    return found == looks_.end() || found->second.since_attempt.elapsed() > Seconds(0.5) ||
           found->second.since_own.elapsed() > Seconds(10);
  }

  /// Until the host is tuned again.
  void ban(const std::string& uuid, const Hold& cause) {
    banned_.insert(uuid);
    latest_ = cause;
  }
  /// Whether there were any.
  bool lift_bans() { return !std::exchange(banned_, {}).empty(); }

  [[nodiscard]] bool is_banned(const Slot& slot) const {
    return std::ranges::any_of(slot.gpus.gpus, [&](const ChosenGpu& gpu) {
      return banned_.contains(gpu.uuid) || banned_.contains(gpu.device);
    });
  }

  [[nodiscard]] SlotBoard::Readiness readiness(const Slot& slot) const {
    if (is_banned(slot)) return SlotBoard::Readiness::kOut;
    const auto found = passing_.find(slot.gpus.devices());
    if (found == passing_.end()) return SlotBoard::Readiness::kReady;
    return found->second.until_look() > Seconds::zero() ? SlotBoard::Readiness::kOut
                                                        : SlotBoard::Readiness::kWorthTrying;
  }

  [[nodiscard]] std::optional<Seconds> until_next_look() const {
    std::optional<Seconds> soonest;
    for (const auto& [devices, outage] : passing_) {
      if (const Seconds left = outage.until_look(); left > Seconds::zero())
        soonest = std::min(left, soonest.value_or(left));
    }
    return soonest;
  }

  [[nodiscard]] const std::optional<Hold>& latest() const { return latest_; }

 private:
  struct Looks {
    Stopwatch since_own;
    Stopwatch since_attempt;
  };

  struct Outage {
    Stopwatch since_start;
    Stopwatch since_look;
    bool is_told = false;

    [[nodiscard]] Seconds until_look() const { return time_to_next_look(since_start) - since_look.elapsed(); }
  };

  std::map<std::string, Outage> passing_;  ///< By the slot's devices.
  std::map<std::string, Looks> looks_;
  std::set<std::string> banned_;
  std::optional<Hold> latest_;
};

}  // namespace sweepd
