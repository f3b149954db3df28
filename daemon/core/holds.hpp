#pragma once

#include <optional>

#include "daemon/core/loop.hpp"
#include "daemon/protocol/hold.hpp"
#include "db/run_store.hpp"

namespace sweepd {

/// Why the queue does not move, if it does not.
class Holds {
 public:
  Holds(RunStore& runs, Signal& changed) : runs_(runs), changed_(changed) {}

  /// Logs it if its kind is new.
  void set(const std::optional<Hold>& hold);
  void clear() { set(std::nullopt); }
  [[nodiscard]] bool is(HoldKind kind) const { return hold_ && hold_->kind == kind; }
  /// For clients: a pause counts even while the last task is still running.
  [[nodiscard]] std::optional<Hold> shown() const;

 private:
  RunStore& runs_;
  Signal& changed_;
  std::optional<Hold> hold_;
};

}  // namespace sweepd
