#pragma once

#include "daemon/http/outcome.hpp"
#include "daemon/protocol/message.hpp"
#include "daemon/protocol/operations.hpp"
#include "daemon/protocol/wire.hpp"
#include "db/outbox.hpp"
#include "sweeps/read/upload_sections.hpp"
#include "sweeps/spec/ci.hpp"
#include "sweeps/spec/machine.hpp"

namespace sweepd {

/// In the request for a run.
struct UploadWish {
  bool upload = false;
  SWEEPD_FIELDS(upload);
};

struct UploadView {
  std::int64_t run = 0;
  std::string target;
  UploadState state = UploadState::kQueued;
  Text reason;
  int tries = 0;
  Text next_try_at;
  bool may_have_duplicates = false;
  // Only among its run's.
  Omitted<bool> is_blocked;
  Omitted<bool> partial;
  bool is_news =
      false;  ///< For a webhook. Nobody has asked for it, so no command waits for it or fails by it.
  SWEEPD_FIELDS(run, target, state, reason, tries, next_try_at, may_have_duplicates, is_blocked, partial,
                is_news);
};

/// In the view of a run.
struct UploadsSection {
  std::vector<UploadView> uploads;
  SWEEPD_FIELDS(uploads);
};

/// In the view of the queue.
struct OutboxSection {
  std::vector<UploadView> outbox;
  SWEEPD_FIELDS(outbox);
};

struct RunUploads {
  std::int64_t run = 0;
  std::vector<UploadView> uploads;
  Omitted<Strings> targets;  ///< Those that were just asked for.
  Omitted<bool> is_behind_task;
  SWEEPD_FIELDS(run, uploads, targets, is_behind_task);
};

struct UploadRun : FromSubmitter {
  static constexpr auto kName = "upload";
  using Reply = RunUploads;
  RunName run;
  Strings to;
  bool dry_run = false;
  SWEEPD_FIELDS_AFTER(FromSubmitter, run, to, dry_run);
};

struct UploadPlan {
  struct Planned {
    std::string target;
    TargetType type = TargetType::kS3;
    Strings parts;
    Text problem;
    Omitted<std::string> note;
    SWEEPD_FIELDS(target, type, parts, problem, note);
  };

  std::int64_t run = 0;
  bool dry_run = true;
  std::vector<Planned> uploads;
  SWEEPD_FIELDS(run, dry_run, uploads);
};

/// With `dry_run`.
struct PlanUploads : UploadRun {
  using Reply = UploadPlan;
};

struct WatchUploads : FromSubmitter {
  static constexpr auto kName = "watch-uploads";
  using Reply = RunUploads;
  RunName run;
  std::string seen;  ///< The uploads of the last reply, as JSON.
  SWEEPD_FIELDS_AFTER(FromSubmitter, run, seen);
};

struct AskV3 : FromSubmitter {
  static constexpr auto kName = "v3";
  using Reply = std::string;  ///< JSON lines.
  RunName run;
  SWEEPD_FIELDS_AFTER(FromSubmitter, run);
};

struct DeliveryReply {
  Outcome outcome = Outcome::kDelivered;
  std::string reason;
  Seconds retry_after{0};
  bool is_in_doubt = false;  ///< The receiver may have taken what it did not acknowledge.
  Strings planned;           ///< In a dry run.
  SWEEPD_FIELDS(outcome, reason, retry_after, is_in_doubt, planned);
};

/// The issue that follows an alert.
struct AlertThread {
  std::int64_t alert = 0;
  std::string title;
  std::string body;
  Strings comments;
  bool is_closed = false;
  SWEEPD_FIELDS(alert, title, body, comments, is_closed);
};

/// It holds credentials, so it is never stored or logged.
struct DeliveryRequest {
  static constexpr auto kName = "deliver";
  static constexpr auto kProgram = kTransferProgram;
  static constexpr Seconds kTimeout{24 * 3600};
  /// What has gone, as a name and a value to store.
  using Part = std::pair<std::string, std::string>;
  using Reply = DeliveryReply;
  Path state_dir;
  HostAccess host;
  std::int64_t run = 0;
  std::int64_t upload = 0;  ///< 0 for a dry run of one that was never asked for.
  UploadTarget target;
  CiInfo ci;
  double stamp = 0;
  bool is_dry_run = false;
  Variables credentials;
  Variables network;
  std::string address;  ///< Of a webhook.
  // For `github-issue` and `github-comment`; empty if there is nothing to report.
  std::string issue_title;
  std::string issue_body;
  std::vector<AlertThread> threads;
  std::string filed_elsewhere;    ///< Says which open alerts have their issues with earlier runs.
  std::int64_t explained_by = 0;  ///< The run that last added to a comment.

  SWEEPD_FIELDS(state_dir, host, run, upload, target, ci, stamp, is_dry_run, credentials, network, address,
                issue_title, issue_body, threads, filed_elsewhere, explained_by);
};

struct WriteV3 : DeliveryRequest {
  static constexpr auto kName = "write-v3";
  using Reply = std::string;
};

}  // namespace sweepd
