#pragma once

#include <optional>

#include "base/json.hpp"
#include "results/differences.hpp"
#include "sweeps/spec/series_key.hpp"
#include "sweeps/spec/series_rules.hpp"

namespace sweepd {

/// The last three are of a suspicion, which nobody is told of. It is being confirmed, or its confirmation
/// could not tell, or found nothing.
enum class AlertState {
  kOpen,
  kConfirmed,
  kAcknowledged,
  kRecovered,
  kNotReproduced,
  kSuspected,
  kUnsettled,
  kDismissed
};
constexpr auto names_of(AlertState /*tag*/) {
  return std::array{"open",           "confirmed", "acknowledged", "recovered",
                    "not-reproduced", "suspected", "unsettled",    "dismissed"};
}

/// Whether nobody has dealt with it yet.
constexpr bool is_open(AlertState state) {
  return state == AlertState::kOpen || state == AlertState::kConfirmed;
}

/// What an alert may set off, in their order.
enum class Inquiry { kConfirm, kCommits, kPackages, kExplain };
constexpr auto names_of(Inquiry /*tag*/) { return std::array{"confirm", "commits", "packages", "explain"}; }

/// The shares of a benchmark's launches that failed.
struct FailureShares {
  double before = 0;
  double after = 0;
};
SWEEPD_DECLARE_JSON(FailureShares);

struct AlertedSeries : SeriesKey {
  std::string matrix;  ///< The cell, as JSON.
  std::string unit;
  double level = 0;             ///< That it had held.
  std::optional<double> value;  ///< Absent if it has vanished, or fails more often.
  std::optional<std::int64_t> recovered_in;
  std::optional<FailureShares> failures;  ///< If it fails more often.
  std::string difference;                 ///< For an answer, which has no value.

  /// One of its figures, in the unit that the series has now.
  [[nodiscard]] double in_unit(const std::string& now, double figure) const;
  /// Of its step, on its Scale. Infinite without a value.
  [[nodiscard]] double size() const;
  /// Absent without a value, or from a level of zero.
  [[nodiscard]] std::optional<double> ratio() const {
    return value && level != 0 ? std::optional(*value / level) : std::nullopt;
  }
};
SWEEPD_DECLARE_JSON(AlertedSeries);

void sort_worst_first(std::vector<AlertedSeries>& series);

/// Benchmarks of one config that got worse in the same run, or are suspected of it.
struct Alert {
  std::int64_t id = 0;      ///< In the database, which also has the suspicions.
  std::int64_t number = 0;  ///< That users know it by. A suspicion has none.
  AlertState state = AlertState::kOpen;
  std::string line;
  std::string config;
  std::int64_t last_good_run = 0;
  /// To be tried if that run's build is no better, since it may only have seemed good on a faster host.
  std::int64_t earlier_good_run = 0;
  std::int64_t first_run = 0;
  std::int64_t raised_by = 0;  ///< The run that made it plain. Follow-ups take its build as the bad one.
  bool has_lasted = false;     ///< By then.
  bool is_of_answers = false;  ///< Then each series is an answer, as series_of_answer() names it.
  std::vector<AlertedSeries> series;  ///< Worst first.
  std::vector<Difference> host_changes;
  std::vector<Difference> build_changes;  ///< Apart from the commit of the source.
  bool was_confirmed = false;
  Seconds budget{0};  ///< For its confirmation.
  std::string culprit_commit;
  std::vector<Difference> culprit_packages;
  std::string cause;  ///< From profiles, in a sentence.
  std::optional<std::string> note;
  Strings news;                    ///< What has become of it, in sentences.
  std::vector<Inquiry> inquiries;  ///< Those still to come, with the one under way.
  std::vector<std::int64_t> follow_ups;
  bool is_under_way = false;  ///< The last of those runs is.
  // In a history place.
  std::string key;         ///< Its name on every host.
  double taken_until = 0;  ///< Another host may be following it up until then.

  [[nodiscard]] bool is_suspicion() const { return state >= AlertState::kSuspected; }
  [[nodiscard]] bool is_told() const { return !is_suspicion(); }
  /// Whether follow-ups and later runs still change it.
  [[nodiscard]] bool is_live() const { return is_open(state) || state == AlertState::kSuspected; }
};
SWEEPD_DECLARE_JSON(Alert);

/// Brings a live alert up to date with what judge_last_night() has made of it in that run.
void update_alert(Alert& alert, const Alert& judged, std::int64_t run);

}  // namespace sweepd
