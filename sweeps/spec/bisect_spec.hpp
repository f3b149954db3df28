#pragma once

#include <optional>

#include "sweeps/spec/answer_rules.hpp"
#include "sweeps/spec/commit.hpp"
#include "sweeps/spec/explain_spec.hpp"
#include "sweeps/spec/recipe.hpp"

namespace sweepd {

/// In terms of cost: an increase is a regression.
enum class Direction { kIncrease, kDecrease, kBoth };
constexpr auto names_of(Direction /*tag*/) { return std::array{"increase", "decrease", "both"}; }

/// A line for each side, empty where that side lacks the package.
struct PackageChange {
  std::string name;
  std::string before_version;
  std::string after_version;
  std::string before;
  std::string after;
  bool is_conda = false;
};
SWEEPD_DECLARE_JSON(PackageChange);

/// A series that a comparison has found changed.
struct FollowedSeries : SeriesKey {
  double threshold = 0;  ///< Its own, which is no less than the search's.
};
SWEEPD_DECLARE_JSON(FollowedSeries);

/// An answer that a comparison has found different.
struct FollowedAnswer : AnswerKey {
  double allowance = 1;   ///< That it had there.
  bool is_score = false;  ///< It is followed by its value, and not by whether it is as at the start.
};
SWEEPD_DECLARE_JSON(FollowedAnswer);

struct BisectSpec {
  Path directory;  ///< Where the result goes.
  std::string start;
  std::string end;
  double threshold = 0;  ///< In percent.
  Direction direction = Direction::kBoth;
  double timeout = 0;  ///< In minutes, for one launch.
  Strings tests;
  std::string end_version;
  int max_runs = 400;
  std::optional<Seconds> max_time;

  Config base;                               ///< What each point's config is made from.
  std::vector<Commit> history;               ///< Parents first.
  std::vector<PackageChange> changes;        ///< In place of a history.
  std::vector<FollowedSeries> followed;      ///< If there are any, `tests` only tells the jobs of them.
  std::vector<FollowedAnswer> answers;       ///< Each stands for one of those series.
  std::map<std::string, BuildOfRun> builds;  ///< By commit: what an earlier run has built already.

  bool is_of_build = false;  ///< It looks for the commit that no longer builds, and measures nothing.

  [[nodiscard]] bool is_of_packages() const { return !changes.empty(); }
};
SWEEPD_DECLARE_JSON(BisectSpec);

/// In percent, for a search of benchmarks that have failed, and so have no ratio to go by.
constexpr double kThresholdForFailures = 7;
constexpr std::size_t kMaxBisectedCommits = 20'000;
constexpr std::size_t kMaxPackageChanges = 180;

/// The config that measures a commit or a mix.
Config config_for_point(const BisectSpec& bisect, const std::string& point);
std::string config_name_for(const BisectSpec& bisect, const std::string& point);

/// pytest's `-k` for these tests, as TorchBench writes it.
std::string pytest_filter(const Strings& tests);
/// A full name stands for itself, and any other for each name that holds it. No tests stand for all.
bool is_wanted_test(const Strings& tests, const std::string& short_name, const std::string& full_name);

/// SWEEP_TESTS and SWEEP_TEST_FILTER.
Variables test_variables(const BisectSpec& bisect);

}  // namespace sweepd
