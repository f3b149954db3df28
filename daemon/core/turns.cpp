#include "daemon/core/turns.hpp"

#include <utility>

namespace sweepd {

Turns::Ticket::Ticket(Turns& turns, uid_t user, std::function<void()> on_turn)
    : turns_(turns), request_(turns.requests_.insert(turns.requests_.end(), {user, std::move(on_turn)})) {
  turns_.shares_.try_emplace(user);
  turns_.hand_out();
}

Turns::Ticket::~Ticket() {
  if (request_->has_turn) {
    --turns_.taken_;
    --turns_.shares_[request_->user].turns;
  }
  turns_.requests_.erase(request_);
  turns_.hand_out();
}

void Turns::hand_out() {
  const auto claim_of = [this](const Request& request) {
    const Share& share = shares_[request.user];
    return std::pair(share.turns, share.last_turn);
  };
  while (taken_ < at_once_) {
    Request* next = nullptr;
    for (Request& request : requests_) {
      if (request.has_turn || shares_[request.user].turns >= at_once_ - 1) continue;
      if (next == nullptr || claim_of(request) < claim_of(*next)) next = &request;
    }
    if (next == nullptr) return;
    next->has_turn = true;
    ++taken_;
    shares_[next->user] = {shares_[next->user].turns + 1, ++handed_out_};
    next->on_turn();
  }
}

}  // namespace sweepd
