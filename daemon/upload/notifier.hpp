#pragma once

#include "daemon/alerts/events.hpp"
#include "daemon/run/extension.hpp"
#include "daemon/upload/courier.hpp"

namespace sweepd {

/// Puts the news of a sweep's alerts, and of its failed runs, into the outbox for the webhooks that it names.
class Notifier : public RunExtension {
 public:
  Notifier(const Host& host, Store& store, Courier& courier)
      : host_(host), store_(store), courier_(courier) {}

  /// Refuses a sweep whose messages could not be sent.
  void amend(Submission& submission, const Call& call) override;
  void take_change(const AlertChanged& change);
  void take_ended(RunId id);

 private:
  void post(RunId run, const Strings& targets, const std::string& notice);

  const Host& host_;
  Store& store_;
  Courier& courier_;
};

}  // namespace sweepd
