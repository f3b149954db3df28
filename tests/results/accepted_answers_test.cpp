// A line's accepted answers, night by night.

#include "results/answers/judge/accepted.hpp"
#include "tests/support/simulated_answers.hpp"
#include "tests/support/testing.hpp"

namespace sweepd {
namespace {

class AcceptedAnswersTest : public testing::Test {
 protected:
  /// The verdict on a night of one launch, or "" if there is none. Null is a launch without the answer.
  std::string night(const Answer* answer, bool is_on_line = true) {
    ConfigAnswers answers;
    answers.places[{"", ""}].push_back(std::make_shared<std::vector<Answer>>(
        answer == nullptr ? std::vector<Answer>() : std::vector{*answer}));
    AcceptedAnswers copy = accepted;
    const std::vector<JudgedAnswer> judged = judge_against_accepted(
        {++run, answers, [](const AnswerKey& /*key*/) { return AnswerRule(); }, is_on_line},
        is_on_line ? accepted : copy, maker);
    return judged.empty() ? "" : std::string(name_of(judged.front().verdict));
  }
  std::string value(double number, bool is_on_line = true) {
    return night(maker.floats({static_cast<float>(number)}), is_on_line);
  }
  Strings values(const std::vector<double>& numbers) {
    Strings verdicts;
    for (const double number : numbers) verdicts.push_back(value(number));
    return verdicts;
  }
  void acknowledge() {
    take_acknowledgements(accepted, [](const AcceptedAnswer& /*one*/) { return true; });
  }

  AnswerMaker maker;
  AcceptedAnswers accepted;
  std::int64_t run = 0;
};

TEST_F(AcceptedAnswersTest, AnotherAnswerDiffersUntilItIsMendedOrAccepted) {
  EXPECT_THAT(values({1.1, 1.1, 1.2, 1.2, 1.1, 1.3}),
              ElementsAre("", "identical", "different", "different", "identical", "different"));
  EXPECT_EQ(std::pair(accepted.answers[0].last_good_run, accepted.answers[0].first_bad_run),
            std::pair(5L, 6L));
  acknowledge();
  EXPECT_THAT(values({1.3, 1.4, 1.3}), ElementsAre("identical", "different", "identical"));
  EXPECT_EQ(accepted.file_names().size(), 1);
  EXPECT_EQ(night(nullptr), "different");
  acknowledge();
  EXPECT_EQ(night(nullptr), "");
}

TEST_F(AcceptedAnswersTest, SmallStepsAddUp) {
  Strings verdicts = values({1.1, 1.1});
  for (int step = 1; step <= 200 && verdicts.back() != "different"; ++step)
    verdicts.push_back(value(1.1 * (1 + 1e-5 * step)));
  EXPECT_EQ(verdicts.back(), "different");
}

TEST_F(AcceptedAnswersTest, AFairRewriteIsNoNoiseAndHidesNoLaterFault) {
  EXPECT_THAT(values({1.1, 1.1, 1.10002, 1.10007}), ElementsAre("", "identical", "close", "different"));
  accepted = {};
  EXPECT_THAT(values({1.1, 1.10002, 1.1003, 1.1003}), ElementsAre("", "close", "unknown", "different"));
}

TEST_F(AcceptedAnswersTest, AJobThatHasLostItsSeedAlertsOnce) {
  EXPECT_THAT(values({1.1, 1.1, 7.3}), ElementsAre("", "identical", "different"));
  acknowledge();
  EXPECT_THAT(values({2.9, 5.1, 0.4, 8.8}), testing::Each("unknown"));
}

TEST_F(AcceptedAnswersTest, AChangeOnTheSecondNightShowsOnTheThird) {
  EXPECT_THAT(values({1.1, 1.2, 1.2}), ElementsAre("", "unknown", "different"));
}

TEST_F(AcceptedAnswersTest, NoisyAndUnseededLinesSeldomDiffer) {
  Noise noise(1);
  for (const double spread : {0.001, 100.0}) {
    int alarms = 0;
    for (int line = 0; line < 40; ++line) {
      accepted = {};
      for (int day = 0; day < 30; ++day) {
        std::vector<float> numbers;
        for (int at = 1; at <= 16; ++at) numbers.push_back(static_cast<float>(at + spread * noise.normal()));
        alarms += night(maker.floats(numbers)) == "different" ? 1 : 0;
      }
      EXPECT_LE(accepted.file_names().size(), 8);
    }
    EXPECT_EQ(alarms, 0) << spread;
  }
}

TEST_F(AcceptedAnswersTest, AChangeIsNotToBlameForWhatDiffersOnItsLine) {
  values({1.1, 1.1, 1.2});
  EXPECT_EQ(value(1.2, false), "identical");
  EXPECT_EQ(value(1.1, false), "identical");
  EXPECT_EQ(value(1.3, false), "different");
}

TEST_F(AcceptedAnswersTest, AScoreDiffersOnTheNightOfItsLoss) {
  std::vector<double> scores(500, 1);
  night(maker.scores(scores));
  scores[0] = 0;
  EXPECT_EQ(night(maker.scores(scores)), "close");
  std::fill_n(scores.begin(), 30, 0);
  EXPECT_EQ(night(maker.scores(scores)), "different");
}

}  // namespace
}  // namespace sweepd
