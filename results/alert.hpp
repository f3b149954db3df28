#pragma once

#include <optional>

#include "results/differences.hpp"
#include "sweeps/spec/series_key.hpp"
#include "sweeps/spec/series_rules.hpp"

namespace sweepd {

enum class AlertState { kOpen, kConfirmed, kAcknowledged, kRecovered, kNotReproduced };
constexpr auto names_of(AlertState /*tag*/) {
  return std::array{"open", "confirmed", "acknowledged", "recovered", "not-reproduced"};
}

/// Whether nobody has dealt with it yet.
constexpr bool is_open(AlertState state) {
  return state == AlertState::kOpen || state == AlertState::kConfirmed;
}

/// What an alert may set off, in their order.
enum class Inquiry { kConfirm, kCommits, kPackages, kExplain };
constexpr auto names_of(Inquiry /*tag*/) { return std::array{"confirm", "commits", "packages", "explain"}; }

struct AlertedSeries : SeriesKey {
  std::string matrix;  ///< The cell, as JSON.
  std::string unit;
  double level = 0;             ///< That it had held.
  std::optional<double> value;  ///< Absent if it has vanished.
  std::optional<std::int64_t> recovered_in;

  /// Absent without a value, or from a level of zero.
  [[nodiscard]] std::optional<double> ratio() const {
    return value && level != 0 ? std::optional(*value / level) : std::nullopt;
  }
};
SWEEPD_DECLARE_JSON(AlertedSeries);

/// Benchmarks of one config that got worse in the same run.
struct Alert {
  std::int64_t id = 0;
  AlertState state = AlertState::kOpen;
  std::string line;
  std::string config;
  std::int64_t last_good_run = 0;
  std::int64_t first_run = 0;
  std::int64_t raised_by = 0;         ///< The run that made it plain.
  std::vector<AlertedSeries> series;  ///< Worst first.
  std::vector<Difference> host_changes;
  bool was_confirmed = false;
  std::string culprit_commit;
  std::vector<Difference> culprit_packages;
  std::string cause;  ///< From profiles, in a sentence.
  std::optional<std::string> note;
  Strings news;                    ///< What has become of it, in sentences.
  std::vector<Inquiry> inquiries;  ///< Those still to come, with the one under way.
  std::vector<std::int64_t> follow_ups;
  bool is_under_way = false;  ///< The last of those runs is.

  [[nodiscard]] bool is_live() const { return is_open(state); }
};
SWEEPD_DECLARE_JSON(Alert);

/// Brings an open alert up to date with what judge_last_night() has made of it in that run.
void update_alert(Alert& alert, const Alert& judged, std::int64_t run);

}  // namespace sweepd
