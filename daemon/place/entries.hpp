#pragma once

#include "daemon/core/events.hpp"
#include "daemon/place/ledgers.hpp"

namespace sweepd {

/// Stores a ledger's entries, in their order. Call it in a transaction.
class EntryReceiver {
 public:
  EntryReceiver(Store& store, const Events& events, const PlaceVisitor& visitor, LedgerId ledger)
      : store_(store),
        events_(events),
        visitor_(visitor),
        ledger_(ledger),
        runs_(store.receiver(visitor.user, ledger)) {}

  void take(std::int64_t number, const Json& parts);

  /// The runs whose accepted answers have been replaced.
  std::vector<RunId> outdated;

 private:
  void take_part(const std::string& kind, const Json& content);
  void take_accepted(Json answers);
  void take_alert(Json content);

  Store& store_;
  const Events& events_;
  const PlaceVisitor& visitor_;
  LedgerId ledger_;
  RunReceiver runs_;
  // Of the entry at hand.
  bool is_own_ = false;
  double time_ = 0;
};

}  // namespace sweepd
