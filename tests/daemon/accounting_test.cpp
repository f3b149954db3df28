// Seeded properties of every format, from its files to the rows of a comparison.
#include <cmath>

#include "daemon/analysis/compare_runs.hpp"
#include "tests/support/harnesses.hpp"
#include "tests/support/stored_runs.hpp"

namespace sweepd {

class Accounting : public StoredRuns, public testing::WithParamInterface<Harness> {
 protected:
  std::vector<Measured> random_launch() {
    std::vector<Measured> launch(2 + random() % 6);
    int id = 0;
    for (Measured& one : launch)
      one = {id += 1 + static_cast<int>(random() % 9), std::uniform_real_distribution(1.0, 900.0)(random),
             false, 50'000 + static_cast<int>(random() % 100'000)};
    return launch;
  }

  /// Six rounds with a little noise, and each launch's rows in another order.
  std::vector<ComparisonRow> compare(const std::vector<Measured>& before, const std::vector<Measured>& after,
                                     bool in_other_unit) {
    RunSpec spec = spec_of({"a", "b"});
    spec.repeat = 6;
    const RunId run = add_written(spec, [&](const PlannedTask& task) {
      std::vector<Measured> launch = task.config == "a" ? before : after;
      for (Measured& one : launch) one.figure *= 1 + 1e-4 * task.round;
      std::shuffle(launch.begin(), launch.end(), random);
      return harness.write(launch, in_other_unit && task.config == "b");
    });
    return compare_runs({{database}, run}).comparisons;
  }

  const Harness& harness = GetParam();
  std::mt19937 random{11};
};

TEST_P(Accounting, WhatGoesInComesOutOrIsLeftOut) {
  for (int trial = 0; trial < 40; ++trial) {
    std::vector<Measured> launch = random_launch();
    for (std::size_t at = 1; at < launch.size(); ++at) launch[at].has_failed = random() % 3 == 0;
    const ReadLaunch reading = read_files(harness.write(launch));
    std::vector<testing::Matcher<double>> expected;
    for (const Measured& one : launch) {
      if (!one.has_failed) expected.push_back(testing::DoubleNear(one.figure, 1e-5));
    }
    std::vector<double> stored;
    for (const Measurement& m : reading.measurements) {
      if (m.main && m.metric == harness.metric) stored.push_back(m.value / harness.stored);
    }
    std::size_t left_out = 0;
    for (const LeftOut& one : reading.left_out.entries())
      left_out +=
          one.is_fault && is_one_of(one.metric, {"", harness.metric}) && !one.reason.empty() ? one.count : 0;
    ASSERT_THAT(stored, testing::UnorderedElementsAreArray(expected)) << reading.files.front().problem;
    ASSERT_EQ(stored.size() + left_out, launch.size());
  }
}

TEST_P(Accounting, AFigureThatIsTwiceAsBadShowsInItsRow) {
  for (int trial = 0; trial < 3; ++trial) {
    const std::vector<Measured> before = random_launch();
    std::vector<Measured> after = before;
    const std::size_t victim = random() % before.size();
    const std::vector<Measurement> read = read_files(harness.write(before)).measurements;
    const double factor =
        std::ranges::find(read, harness.metric, &Measurement::metric)->better == Better::kHigher ? 0.5 : 2;
    after[victim].figure *= factor;
    std::vector<ComparisonRow> rows = compare(before, after, trial == 1);
    // The figures that a harness repeats to the digit look like those of a coarse timer.
    std::erase_if(rows, [](const ComparisonRow& row) {
      return row.verdict == Verdict::kUnchanged ||
             (row.verdict == Verdict::kInconclusive && contains(row.note.value_or(""), "in ticks of"));
    });
    ASSERT_EQ(rows.size(), 1);
    EXPECT_EQ(rows[0].verdict, Verdict::kRegressed);
    EXPECT_NEAR(rows[0].ratio.value_or(0), factor, 0.01);
    EXPECT_NEAR(rows[0].baseline_value.value_or(0) / harness.stored / before[victim].figure, 1, 0.01);
  }
}

TEST_P(Accounting, AnotherUnitOrASlightlyOtherCountChangesNoPairing) {
  for (int trial = 0; trial < 3; ++trial) {
    const std::vector<Measured> before = random_launch();
    std::vector<Measured> after = before;
    for (Measured& one : after) one.count += (random() % 2 == 0 ? 1 : -1) * one.count / 100;
    const std::vector<ComparisonRow> rows = compare(before, after, true);
    EXPECT_EQ(rows.size(), read_files(harness.write(before)).mains().size());
    for (const ComparisonRow& row : rows) {
      EXPECT_EQ(std::pair(row.baseline_launches, row.launches), (std::pair<std::size_t, std::size_t>(6, 6)))
          << row.key().text();
      EXPECT_NEAR(row.ratio.value_or(1), 1, 0.011) << row.key().text();
    }
  }
}

INSTANTIATE_TEST_SUITE_P(EveryFormat, Accounting, testing::ValuesIn(all_harnesses()),
                         [](const testing::TestParamInfo<Harness>& one) { return one.param.name; });

}  // namespace sweepd
