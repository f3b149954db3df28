#include "base/json.hpp"
#include "sweeps/spec/derived_runs.hpp"
#include "tests/support/testing.hpp"

namespace sweepd {

namespace {

Purpose stored_purpose(const std::string& spec) { return parse_json(spec).get<RunSpec>().purpose; }

}  // namespace

TEST(Purpose, AStoredSpecGetsItFromItsKeys) {
  EXPECT_TRUE(stored_purpose("{}").as<MeasureSpec>());
  EXPECT_TRUE(stored_purpose(R"({"is_ab": true, "bisect": null, "explain": null, "alert": 0})").as<AbSpec>());
  EXPECT_TRUE(stored_purpose(R"({"is_imported": true})").as<ImportSpec>());
  EXPECT_EQ(stored_purpose(R"({"alert": 3, "bisect": {"start": "a"}})").get<BisectSpec>().start, "a");
  EXPECT_EQ(stored_purpose(R"({"is_ab": true, "explain": {"of_run": 4, "metric": "m"}})")
                .get<ExplainSpec>()
                .series.metric,
            "m");
  const Purpose confirming = stored_purpose(R"({"alert": 3, "focus": ["j\nn=1\ntwo\nlines\ntime"]})");
  EXPECT_EQ(confirming.alert, 3);
  EXPECT_TRUE(confirming.get<ConfirmSpec>().focus.contains({"j", "n=1", "two\nlines", "", "time"}));
}

TEST(Purpose, EachSurvivesBeingStored) {
  const std::vector<Purpose> all{{MeasureSpec()},
                                 {AbSpec()},
                                 {ImportSpec()},
                                 {BisectSpec(), 1},
                                 {ConfirmSpec{{{"j", "", "x", "", "time"}}}, 2},
                                 {ExplainSpec{.of_run = 4}}};
  for (const Purpose& purpose : all) {
    RunSpec spec;
    spec.purpose = purpose;
    const std::string stored = dump_json(spec);
    const auto again = parse_json(stored).get<RunSpec>();
    EXPECT_EQ(again.purpose.kind.index(), purpose.kind.index());
    EXPECT_EQ(dump_json(again), stored);
  }
}

TEST(Purpose, ADerivedRunTakesNothingThatOnlyItsSourceShouldDo) {
  RunSpec source = spec_of({"a", "b"});
  source.purpose = {ConfirmSpec(), 3};
  source.score = ScoreSpec();
  source.follow_up = {FollowUp::kConfirm};
  source.origin = {.ci = {.provider = "github"},
                   .ci_home = {"o/r"},
                   .fail_on_regression = true,
                   .wants_explanation = true};
  for (const RunSpec& derived :
       {bisection_of(source, {}), follow_up_of(source, source, {}, {ExplainSpec()}, "/state")}) {
    EXPECT_EQ(derived.purpose.alert, 0);
    EXPECT_TRUE(derived.configs.empty() && !derived.follow_up && !derived.score);
    EXPECT_FALSE(derived.origin.fail_on_regression || derived.origin.wants_explanation);
    EXPECT_EQ(derived.origin.ci.provider, "");
    EXPECT_EQ(derived.origin.ci_home.repository, "o/r");
    EXPECT_EQ(derived.jobs.size(), 1);
    EXPECT_EQ(derived.line(), std::nullopt);
  }
}

TEST(Origin, AProposedChangeIsOnNoLineWhicheverCiTestsIt) {
  const auto line_in = [](const Variables& environment) {
    RunSpec spec;
    spec.origin.take_ci({}, environment);
    return spec.line();
  };
  EXPECT_EQ(line_in({{"CI_MERGE_REQUEST_IID", "12"}}), std::nullopt);
  EXPECT_EQ(line_in({{"BUILDKITE_PULL_REQUEST", "12"}}), std::nullopt);
  EXPECT_EQ(line_in({{"JENKINS_URL", "http://ci"}, {"CHANGE_ID", "12"}}), std::nullopt);
  EXPECT_EQ(line_in({{"BUILDKITE_PULL_REQUEST", "false"}, {"CHANGE_ID", "12"}}), "");
}

}  // namespace sweepd
