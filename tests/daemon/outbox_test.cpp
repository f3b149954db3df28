#include "daemon/upload/upload_rules.hpp"
#include "tests/support/testing.hpp"

namespace sweepd {

TEST(Outbox, TheEarliestGoesFirstUnlessItNeedsAnotherOfItsRun) {
  const std::vector<UploadTarget> targets{{.name = "files"}, {.name = "index", .needs = {"files"}}};
  std::vector<UploadRow> backlog{{.id = 1, .run = 1, .target = "files", .next_try_at = 50},
                                 {.id = 2, .run = 1, .target = "index"}};
  EXPECT_EQ(next_upload(backlog, targets).value_or(UploadRow()).id, 1);
  backlog[1].run = 2;
  EXPECT_EQ(next_upload(backlog, targets).value_or(UploadRow()).id, 2);
}

TEST(Outbox, OneThatWaitsForCredentialsIsNotTried) {
  EXPECT_FALSE(next_upload({{.target = "files", .state = UploadState::kWaiting}}, {}));
}

TEST(Outbox, PausesGrowToALimitAndHeedTheReceiver) {
  const auto pause = [](int tries, Seconds asked) {
    UploadRow upload{.tries = tries};
    end_try(upload, {.outcome = Outcome::kPassingFailure, .retry_after = asked}, 100, 1);
    return upload.next_try_at - 100;
  };
  EXPECT_EQ(pause(3, Seconds(0)), 2);
  EXPECT_EQ(pause(500, Seconds(0)), 900);
  EXPECT_EQ(pause(3, Seconds(60)), 60);
}

TEST(Outbox, PassingFailuresEndAfterADay) {
  UploadRow upload;
  begin_try(upload, TargetType::kS3, 0);
  end_try(upload, {Outcome::kPassingFailure}, 23 * 3600, 0);
  EXPECT_EQ(upload.state, UploadState::kQueued);
  end_try(upload, {Outcome::kPassingFailure}, 25 * 3600, 0);
  EXPECT_EQ(upload.state, UploadState::kFailed);
}

TEST(Outbox, OnlyScribeCanGetADuplicateFromATryThatWasCutShort) {
  for (const TargetType type : {TargetType::kScribe, TargetType::kS3}) {
    UploadRow upload;
    begin_try(upload, type, 1);
    begin_try(upload, type, 2);
    EXPECT_EQ(upload.may_have_repeated, type == TargetType::kScribe);
    EXPECT_EQ(upload.stamp, 1);
  }
}

TEST(Outbox, ACancelledRunGoesOnlyWhereItIsSentByName) {
  UploadRow asked_for{.is_forced = true};
  UploadRow by_default;
  EXPECT_FALSE(skip_if_unwanted(asked_for, RunState::kCancelled, {}));
  EXPECT_TRUE(skip_if_unwanted(by_default, RunState::kCancelled, {}));
  EXPECT_EQ(by_default.state, UploadState::kSkipped);
}

TEST(Outbox, AnUploadFailsWithTheOneThatItNeeds) {
  const UploadTarget index{.name = "index", .needs = {"files"}};
  UploadRow upload{.target = "index"};
  EXPECT_FALSE(rule_out(upload, &index, {{.target = "files", .state = UploadState::kDelivered}},
                        RunState::kSucceeded, {}));
  EXPECT_TRUE(rule_out(upload, &index, {{.target = "files", .state = UploadState::kFailed}},
                       RunState::kSucceeded, {}));
  EXPECT_EQ(upload.state, UploadState::kFailed);
}

}  // namespace sweepd
