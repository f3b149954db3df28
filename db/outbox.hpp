#pragma once

#include "db/database.hpp"
#include "sweeps/spec/ci.hpp"

namespace sweepd {

/// `waiting` is for credentials, and `skipped` by `upload.when`.
enum class UploadState { kQueued, kWaiting, kDelivered, kFailed, kSkipped };
constexpr auto names_of(UploadState /*tag*/) {
  return std::array{"queued", "waiting", "delivered", "failed", "skipped"};
}

struct UploadRow {
  std::int64_t id = 0;
  RunId run = 0;
  std::string target;
  CiInfo ci;
  bool is_forced = false;
  UploadState state = UploadState::kQueued;
  std::string reason;
  int tries = 0;
  std::optional<double> first_try_at;
  double next_try_at = 0;
  std::optional<double> stamp;
  bool is_in_doubt = false;
  bool may_have_repeated = false;
  bool is_authorised = false;  ///< To use the daemon's credentials, whoever owns the run.
};

class Outbox {
 public:
  explicit Outbox(Database& db) : db_(db) {}

  /// Adds an upload, or makes one due again that was not delivered.
  void ask(RunId run, const std::string& target, const CiInfo& ci, bool is_forced);
  void set_authorised(RunId run, const std::string& target, bool is_authorised);
  /// Lets ask() make delivered uploads due again, for what the run has gained.
  void mark_outdated(RunId run);
  /// Gives the other uploads to a target the pause that this one has.
  void put_off_others(const UploadRow& failed);
  /// For a run that is retried: its new results will follow the old.
  void reopen(RunId run);
  void renew(std::int64_t upload);
  /// Makes due those that wait for credentials; of one run, if it is given.
  void wake_waiting(std::optional<RunId> run);
  /// Stores the state, the reason, the tries and the doubts.
  void update(const UploadRow& upload);

  UploadRow get(std::int64_t id);
  std::vector<UploadRow> of_run(RunId run);
  /// Those that are queued or waiting, and whose run has ended; oldest first.
  std::vector<UploadRow> backlog();

  /// A message for the run's webhooks, as JSON.
  void add_notice(RunId run, const std::string& body);
  /// Oldest first.
  Strings notices(RunId run);

  void save_part(std::int64_t upload, const std::string& name, const std::string& value);
  StringMap parts(std::int64_t upload);

 private:
  Database& db_;
};

}  // namespace sweepd
