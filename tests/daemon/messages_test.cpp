#include "daemon/api/messages.hpp"
#include "tests/support/testing.hpp"

namespace sweepd {

TEST(Messages, AnOptionalFieldIsNullAndAnOmittedOneIsAbsent) {
  const Json progress = Progress();
  EXPECT_TRUE(progress.at("held").is_null());
  EXPECT_FALSE(progress.contains("step"));
}

TEST(Messages, KeysOfOtherFeaturesSurviveATripThroughARunsView) {
  Json sent = RunView();
  sent["uploads"] = {1, 2};
  const auto view = sent.get<RunView>();
  EXPECT_EQ(view.sections.keys, (Json{{"uploads", {1, 2}}}));
  EXPECT_EQ(Json(view), sent);
}

TEST(Messages, ARunIsNamedByNumberOrByText) {
  EXPECT_EQ(Request(encode_request("status", {{"run", 7}})).as<ShowRun>().run.text, "7");
  EXPECT_EQ(Request(encode_request("status", {{"run", "last"}})).as<ShowRun>().run.text, "last");
}

TEST(Messages, AFieldOfTheWrongTypeIsRefusedByName) {
  EXPECT_THAT(
      [] {
        std::ignore = Request(encode_request("logs", {{"follow", "yes"}})).as<ReadLogs>();
      },
      testing::ThrowsMessage<Error>(testing::HasSubstr("\"follow\"")));
}

}  // namespace sweepd
