#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <list>
#include <map>

namespace sweepd {

/// Lets a few requests work at once. The next turn is for the user who has the fewest, and then for the one
/// who has gone longest without. No user gets all of them, so one whose work hangs does not stop the others.
class Turns {
  struct Request {
    uid_t user = 0;
    std::function<void()> on_turn;
    bool has_turn = false;
  };

 public:
  explicit Turns(int at_once) : at_once_(at_once) {}

  /// A place in the queue and then a turn, for as long as it lives.
  class Ticket {
   public:
    Ticket(Turns& turns, uid_t user, std::function<void()> on_turn);
    Ticket(const Ticket&) = delete;
    Ticket& operator=(const Ticket&) = delete;
    ~Ticket();
    [[nodiscard]] bool has_turn() const { return request_->has_turn; }

   private:
    Turns& turns_;
    std::list<Request>::iterator request_;
  };

 private:
  struct Share {
    int turns = 0;
    std::int64_t last_turn = 0;
  };

  void hand_out();

  int at_once_;
  int taken_ = 0;
  std::int64_t handed_out_ = 0;
  std::list<Request> requests_;
  std::map<uid_t, Share> shares_;
};

}  // namespace sweepd
