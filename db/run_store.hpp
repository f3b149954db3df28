#pragma once

#include "base/identity.hpp"
#include "db/database.hpp"
#include "sweeps/spec/spec.hpp"
#include "sweeps/spec/states.hpp"

namespace sweepd {

struct Submitter {
  Identity identity;
  std::string name;
};

struct NewRun {
  Submitter submitter;
  std::string label;  ///< Empty: "run<id>".
  std::optional<std::string> key;
  std::string request_id;
  std::optional<std::string> group;
  Priority priority = Priority::kNormal;
};

/// Where a run stands in its sweep's history, which is in the order of the commits.
struct PlaceInHistory {
  /// Its own id. That of an earlier run if it is of an older commit, and one that no run has if other hosts'
  /// runs have gone ahead of it.
  RunId run = 0;
  std::int64_t after = 0;  ///< Below zero if it is of an older commit.

  auto operator<=>(const PlaceInHistory&) const = default;  // NOLINT(modernize-use-nullptr): it has no 0.
};

/// A run was measured here, or has come from another host: whole, or as an outline, which has no tasks.
enum class Presence { kOwn, kWhole, kOutline };
constexpr auto names_of(Presence /*tag*/) { return std::array{"own", "whole", "outline"}; }

struct RunRow {
  RunId id = 0;
  std::string sweep;
  std::string label;
  RunState state = RunState::kQueued;
  std::string reason;
  Submitter submitter;
  std::string request_id;
  int epoch = 1;
  bool cancel_requested = false;
  double submitted_at = 0;
  std::optional<double> started_at;
  std::optional<double> ended_at;
  std::string published;
  bool files_removed = false;
  std::int64_t tasks_total = 0;
  std::int64_t tasks_done = 0;
  std::string folder;
  CiHome ci_home;

  bool is_cancel_forced = false;
  Priority priority = Priority::kNormal;
  double time_aside = 0;  ///< For runs of higher priority, since it started.
  std::optional<std::string> line;
  int judged_epoch = 0;
  bool is_follow_up = false;
  std::string commit;  ///< Empty if it is not known.
  PlaceInHistory place;
  bool fills_history = false;
  LedgerId ledger = 0;
  std::string token;  ///< Its name on every host.
  Presence presence = Presence::kOwn;
  std::string history_problem;  ///< Why its history place could not judge it.

  [[nodiscard]] bool is_of_older_commit() const { return place.after < 0; }
  /// Whether it says where its line stands now, so that it may open and close alerts.
  [[nodiscard]] bool is_night() const { return line && !fills_history && !is_of_older_commit(); }
  /// Throws for an outline.
  void require_launches() const;
  [[nodiscard]] SweepIdentity sweep_identity() const {
    return {sweep, submitter.identity.uid, folder, ci_home, ledger};
  }
};

std::vector<RunId> ids_of(const std::vector<RunRow>& runs);

enum class EventKind { kNews, kWarning, kStart };

struct Event {
  std::int64_t id = 0;
  bool is_warning = false;
  bool is_start = false;
  std::string text;
};

struct Pause {
  uid_t by = 0;
  std::string reason;
};

/// Runs, their order in the queue, and what there is to tell about them.
class RunStore {
 public:
  explicit RunStore(Database& db) : db_(db) {}

  RunId add(const NewRun& run, const RunSpec& spec);
  /// A run that is unseen, and outside the queue, until it is finished or revealed.
  RunId add_hidden(const NewRun& run, const RunSpec& spec);
  /// Puts such a run into the queue.
  void reveal(RunId id);
  std::vector<std::pair<RunId, Identity>> hidden();
  void discard(RunId id);
  /// Removes its tasks, and all that came of them but its summary.
  void clear_launches(RunId id);
  /// Removes all that it has but its row and its spec.
  void clear(RunId id);
  /// The run that an earlier request with this id, or this user's key, made.
  std::optional<RunId> find_repeat(const NewRun& run);
  std::optional<RunRow> find(RunId id);
  RunRow get(RunId id);
  /// Whether it was asked to stop in that epoch, even if it has been queued again since. Far quicker than
  /// get().
  bool is_cancelled(RunId id, int epoch);
  /// Not a follow-up or a run of a history place, which nobody has asked for just now.
  std::optional<RunId> last_id();
  void skip_ids(RunId last) { db_.skip_ids("runs", last); }
  RunSpec spec(RunId id);
  /// For an import, which learns of its source as it goes, and a search, which adds configs.
  void replace_spec(RunId id, const RunSpec& spec);

  /// Runs that have not ended, next first.
  std::vector<RunRow> queue(int most);
  /// Whether one waits that has a higher priority.
  bool is_outranked(const RunRow& run);
  /// All that this user's runs in the queue may check out.
  Strings pending_commits(uid_t uid);
  /// The runs in the queue that are in one of this user's concurrency groups.
  std::vector<RunRow> group(uid_t uid, const std::string& name);
  /// Newest first.
  std::vector<RunRow> list(RunId before, int most);
  /// The latest that have ended, in the order of its history.
  std::vector<RunRow> of_sweep(const SweepIdentity& sweep, int most);
  /// All of one line in that order, with those that have not ended, and without the cancelled ones.
  std::vector<RunRow> of_line(const SweepIdentity& sweep, const std::string& line);
  /// Moves it in its sweep's history to just ahead of the other.
  void place_ahead_of(RunId id, const RunRow& other);
  /// Moves it behind all runs that there are.
  void place_last(RunId id);
  /// By config. Under an empty name is one for the whole run.
  StringMap commits(RunId id);
  /// Of each sweep that has a line, in each folder that it has had; newest first.
  std::vector<RunRow> latest_of_sweeps();
  Strings sweeps();
  /// Those of one name, the one that ran last first.
  std::vector<SweepIdentity> sweeps_named(const std::string& name);
  std::vector<Identity> submitters();

  void mark_running(RunId id);
  void request_cancel(RunId id, bool is_forced);
  /// Back into the queue, in its place and its epoch.
  void set_aside(RunId id);
  void set_priority(RunId id, Priority priority);
  void mark_judged(RunId id, int epoch);
  void set_history_problem(RunId id, const std::string& problem);
  /// It lets all others go first, until one of them has ended or for a quarter of an hour. It keeps its
  /// state, its epoch and its priority.
  void move_to_back(RunId id);
  /// The first reason given stands.
  void set_reason(RunId id, const std::string& reason);
  void replace_reason(RunId id, const std::string& reason);
  void finish(RunId id, RunState state, const std::string& published);
  /// Starts the next epoch, at the back of the queue.
  void requeue(RunId id, const Identity& identity, const std::string& request_id);
  void mark_files_removed(RunId id, int epoch);

  void add_event(RunId id, const std::string& text, EventKind kind = EventKind::kNews);
  void add_warning(RunId id, const std::string& text) { add_event(id, text, EventKind::kWarning); }
  std::vector<Event> events_after(RunId id, std::int64_t event, int most);
  std::int64_t last_event(RunId id);
  Strings warnings(RunId id, int most);
  bool has_warning(RunId id, const std::string& text);

  std::optional<Pause> pause();
  void set_pause(const std::optional<Pause>& pause);

 private:
  Database& db_;
};

}  // namespace sweepd
