#include "daemon/core/holds.hpp"

#include "daemon/core/log.hpp"

namespace sweepd {

void Holds::set(const std::optional<Hold>& hold) {
  if (hold == hold_) return;
  // The detail may hold a figure that keeps moving.
  if (!hold || !is(hold->kind))
    log_warning(hold ? "the queue is held: " + sentence_of(*hold) : "the queue moves again");
  hold_ = hold;
  changed_.notify();
}

std::optional<Hold> Holds::shown() const {
  const auto pause = hold_ ? std::nullopt : runs_.pause();
  return pause ? Hold{HoldKind::kPaused, pause->reason} : hold_;
}

}  // namespace sweepd
