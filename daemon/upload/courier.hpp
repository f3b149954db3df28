#pragma once

#include <optional>

#include "daemon/core/activity.hpp"
#include "daemon/core/chores.hpp"
#include "daemon/core/commands.hpp"
#include "daemon/core/host.hpp"
#include "daemon/core/loop.hpp"
#include "daemon/queue/run_viewer.hpp"
#include "daemon/upload/messages.hpp"
#include "daemon/upload/upload_rules.hpp"
#include "db/database.hpp"
#include "db/outbox.hpp"
#include "db/store.hpp"
#include "sweeps/read/upload_sections.hpp"

namespace sweepd {

/// Throws if the target has `users`, and the caller is none of them.
void require_user_of(const UploadTarget& target, const Call& call);

/// Empties the outbox, as a chore: never while a task is measured.
class Courier {
 public:
  Courier(const Host& host, Store& store, Signal& changed, Chores& chores, IdleWatch& activity,
          const RunViewer& viewer)
      : host_(host),
        store_(store),
        changed_(changed),
        chores_(chores),
        activity_(activity),
        viewer_(viewer) {}

  /// Sees to the uploads whose time comes later.
  Async<> run_for_ever();
  /// Call after anything that may have made an upload due.
  void plan_deliveries();
  /// Keeps the credentials in a client's environment for the run's uploads, and wakes those that wait.
  void lend_credentials(RunId run, const Variables& environment);
  /// Keeps the webhooks' URLs in a user's environment, for the news of any of their sweeps.
  void lend_addresses(uid_t user, const Variables& environment);
  /// Makes the run's uploads to such targets due again, and says whether it has any.
  bool renew_all(RunId run, TargetType type);
  /// Writes the comment on its pull request again.
  void renew_comments(RunId run);
  /// Makes the run's uploads to `github-issue` targets due again, for the news of its alerts.
  void renew_issues(RunId run, const Variables& environment);
  /// Forgets them once none of the run's uploads is open, and no issue has an alert to follow.
  void return_credentials_if_done(RunId run);
  /// Without credentials.
  [[nodiscard]] Async<DeliveryRequest> describe_delivery(UploadRow upload, UploadTarget target) const;

 private:
  [[nodiscard]] std::optional<UploadRow> next() const {
    return next_upload(store_.outbox.backlog(), host_.settings().uploads);
  }
  /// Unless it was skipped.
  [[nodiscard]] bool goes_to(TargetType type, const UploadRow& upload) const;
  void renew(const UploadRow& upload);
  /// Returns when it next has something to try.
  std::optional<double> look_at_outbox();
  Async<> deliver_due_uploads();
  Async<> try_upload(UploadRow upload);
  Async<DeliveryReply> call_transfer(UploadRow upload, UploadTarget target);

  const Host& host_;
  Store& store_;
  Signal& changed_;
  Chores& chores_;
  IdleWatch& activity_;
  const RunViewer& viewer_;
  std::map<RunId, Variables> lent_;           ///< In memory only.
  std::map<uid_t, Variables> lent_for_news_;  ///< Likewise.
  std::set<std::int64_t> renewed_;            ///< Uploads with news since their last try began.
  bool is_delivering_ = false;                ///< Or about to, as a chore.
  Signal outbox_changed_;
};

}  // namespace sweepd
