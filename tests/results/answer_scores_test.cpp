// Scores: how their files are read, and their verdicts.

#include "base/json.hpp"
#include "results/answers/files/score_files.hpp"
#include "results/answers/judge/score_trial.hpp"
#include "tests/support/simulated_answers.hpp"
#include "tests/support/testing.hpp"

namespace sweepd {
namespace {

class AnswerScoresTest : public testing::Test {
 protected:
  /// Of 1,000 questions, those from `first` up to `end` are right.
  const Answer* right(std::size_t first, std::size_t end, std::size_t count = 1000) {
    std::vector<double> values(count);
    for (std::size_t at = first; at < end; ++at) values[at] = 1;
    return maker.scores(values);
  }

  JudgedAnswer judged(const AnswerLaunches& baseline, const AnswerLaunches& config,
                      const AnswerRule& rule = {}) {
    return judge_answers({{{}, rule, baseline, {{"b", config}}}}, maker).at(0);
  }
  JudgedAnswer steady(const Answer* baseline, const Answer* config, const AnswerRule& rule = {}) {
    return judged(AnswerLaunches(4, baseline), AnswerLaunches(4, config), rule);
  }

  static std::string sample(int id, double score, const Json& more = Json::object()) {
    Json record{{"doc_id", id}, {"resps", {{"text"}}}, {"filtered_resps", {"text"}}, {"exact_match", score}};
    record.update(more);
    return dump_json(record) + "\n";
  }

  /// By name: the score, and its questions.
  static std::map<std::string, std::pair<double, std::size_t>> read(const StringMap& files) {
    ScoreFiles scores;
    for (const auto& [name, text] : files) EXPECT_TRUE(scores.add(name, text)) << name;
    std::map<std::string, std::pair<double, std::size_t>> found;
    for (const Answer& one : scores.answers()) {
      if (one.kind == AnswerKind::kScore) found[one.name] = {one.total.value, one.questions.ids.size()};
    }
    return found;
  }

  AnswerMaker maker;
};

using testing::Pair;

TEST_F(AnswerScoresTest, TheTestOfSignsIsMcNemarsExactTest) {
  const auto chance = [](std::size_t lost, std::size_t gained) {
    std::vector<double> differences(lost, -1);
    differences.resize(lost + gained, 1);
    differences.resize(1000);
    return chance_of_signs(differences);
  };
  EXPECT_DOUBLE_EQ(chance(12, 0), 2.0 / 4096);
  EXPECT_DOUBLE_EQ(chance(8, 2), 2.0 * (1 + 10 + 45) / 1024);
  EXPECT_NEAR(chance(119, 103), 0.314, 0.0005);
  EXPECT_NEAR(chance(270, 230), 0.08, 0.01);
  EXPECT_EQ(chance(0, 0), 1);
}

TEST_F(AnswerScoresTest, OnlyALossThatTheQuestionsShowIsDifferent) {
  const JudgedAnswer loss = steady(right(0, 680), right(30, 690));
  EXPECT_EQ(loss.verdict, AnswerVerdict::kDifferent);
  EXPECT_NEAR(loss.score->change(), -0.02, 1e-12);
  EXPECT_NEAR(*loss.score->low, -0.02 - 1.96 * std::sqrt(40) / 1000, 1e-5);
  EXPECT_THAT(loss.note, HasSubstr("of 1000 questions, 30 lost and 10 gained"));
  EXPECT_EQ(steady(right(0, 680), right(120, 780)).verdict, AnswerVerdict::kClose);
  EXPECT_EQ(steady(right(0, 680), right(0, 780)).verdict, AnswerVerdict::kClose);
  EXPECT_EQ(steady(right(0, 680), right(30, 690), {.tolerance = 0.05}).verdict, AnswerVerdict::kClose);
  const JudgedAnswer same = steady(right(0, 680), right(0, 680));
  EXPECT_EQ(same.verdict, AnswerVerdict::kIdentical);
  EXPECT_EQ(same.score->high, 0);
}

TEST_F(AnswerScoresTest, ALossThatLaunchesCannotShowIsNoPassAndNoAlarm) {
  const JudgedAnswer early = judged({right(0, 680)}, {right(0, 500)});
  EXPECT_TRUE(early.verdict == AnswerVerdict::kUnknown && !early.remedy.empty());
  EXPECT_EQ(
      judged(AnswerLaunches(4, right(0, 680)), {right(0, 680), right(0, 0), right(0, 680), right(0, 680)})
          .verdict,
      AnswerVerdict::kUnstable);
}

TEST_F(AnswerScoresTest, QuestionsThatAreDroppedOrExchangedAreNotPassedOver) {
  EXPECT_THAT(steady(right(0, 680), right(0, 680, 700)).note, HasSubstr("no score for 300 questions"));
  const auto of_document = [&](std::uint32_t doc) {
    return maker.add(answer_of_questions("s", AnswerKind::kScore, {{"1", 1, doc}, {"2", 0, 5}}));
  };
  const JudgedAnswer other = steady(of_document(1), of_document(2));
  EXPECT_TRUE(other.verdict == AnswerVerdict::kUnknown && !other.remedy.empty());
}

TEST_F(AnswerScoresTest, TotalsNeedALossBeyondTheirOwnError) {
  const auto total = [&](double value, std::optional<double> spread) {
    return maker.add(answer_of_total("s", {value, 1319, spread}, Better::kHigher));
  };
  EXPECT_EQ(steady(total(0.764, 0.42), total(0.752, 0.43)).verdict, AnswerVerdict::kClose);
  EXPECT_EQ(steady(total(0.764, 0.42), total(0.72, 0.45)).verdict, AnswerVerdict::kDifferent);
  EXPECT_FALSE(steady(total(0.764, {}), total(0.5, {})).remedy.empty());
  EXPECT_EQ(steady(total(0.764, {}), total(0.5, {}), {.tolerance = 0.05}).verdict, AnswerVerdict::kDifferent);
}

TEST_F(AnswerScoresTest, APerplexityAndARoundScoreWithNoCountAreNotWavedThrough) {
  const auto perplexity = [&](double value) {
    return maker.add(answer_of_total("s", {value}, Better::kLower));
  };
  EXPECT_EQ(steady(perplexity(34), perplexity(34.001)).verdict, AnswerVerdict::kClose);
  EXPECT_EQ(steady(perplexity(34), perplexity(35), {.tolerance = 0.05}).verdict, AnswerVerdict::kClose);
  EXPECT_EQ(steady(perplexity(34), perplexity(1745)).verdict, AnswerVerdict::kDifferent);
  const auto run_eval = [&](double score) {
    return maker.add(answer_of_total(
        "s", totals_in({{"score", score}, {"score:std", 0.4}}, "mmlu").at(0).total, Better::kHigher));
  };
  EXPECT_FALSE(steady(run_eval(0.8), run_eval(0.5)).remedy.empty());
  EXPECT_EQ(steady(run_eval(0.835), run_eval(0.5)).verdict, AnswerVerdict::kDifferent);
  EXPECT_FALSE(ScoreFiles().add("hits.json", R"([{"id": 1, "score": 0.9}, {"id": 2, "score": 0.8}])"));
}

TEST_F(AnswerScoresTest, TheErrorRateAndThePowerHold) {
  double alarms = 0;
  for (const auto& [name, model] : score_noises())
    alarms += simulate_scores(model, 40)[AnswerVerdict::kDifferent];
  EXPECT_LE(alarms / static_cast<double>(score_noises().size()), 5);
  EXPECT_GE(simulate_scores({.flip = 0.13, .steady_share = 1, .drop = 0.035}, 60)[AnswerVerdict::kDifferent],
            80);
}

TEST_F(AnswerScoresTest, EachFilterIsAScoreOfItsOwn) {
  const Json strict{{"filter", "strict"}};
  const Json loose{{"filter", "loose"}};
  EXPECT_THAT(
      read({{"m/samples_gsm8k_2025-01-02T03-04-05.678.jsonl",
             sample(1, 0, strict) + sample(0, 1, strict) + sample(1, 1, loose) + sample(0, 1, loose)}}),
      ElementsAre(Pair("gsm8k exact_match,loose", Pair(1, 2)),
                  Pair("gsm8k exact_match,strict", Pair(0.5, 2))));
  const std::string results =
      R"({"results": {"gsm8k": {"exact_match,strict": 0.5, "exact_match,loose": 1}}, "n-shot": {},
      "configs": {"gsm8k": {"filter_list": [{"name": "strict"}, {"name": "loose"}]}}})";
  EXPECT_THAT(
      read({{"results.json", results},
            {"pretrained__x_gsm8k.jsonl", sample(0, 1) + sample(1, 0) + sample(0, 1) + sample(1, 1)}}),
      ElementsAre(Pair("gsm8k exact_match,loose", Pair(1, 2)),
                  Pair("gsm8k exact_match,strict", Pair(0.5, 2))));
}

TEST_F(AnswerScoresTest, AGroupPoolsItsSubtasksAndATotalThatIsNoMeanStandsAlone) {
  const std::string results = R"({"n-shot": {}, "group_subtasks": {"all": ["a", "b"]}, "results": {
      "all": {"exact_match,none": 0.75}, "a": {"exact_match,none": 0.5}, "b": {"exact_match,none": 7}}})";
  EXPECT_THAT(
      read({{"results.json", results},
            {"samples_a.jsonl", sample(0, 1) + sample(1, 0)},
            {"samples_b.jsonl", sample(0, 1) + sample(1, 1)}}),
      ElementsAre(Pair("a exact_match,none", Pair(0.5, 2)), Pair("all exact_match,none", Pair(0.75, 4)),
                  Pair("b exact_match,none", Pair(7, 0))));
}

TEST_F(AnswerScoresTest, PlainLinesAndTheTotalsOfOtherHarnessesAreRead) {
  EXPECT_THAT(
      read({{"s.jsonl", R"({"id": "a", "score": true}
                                   {"id": "a", "score": 0}
                                   {"id": 7, "score": NaN}
                                   {"id": 8, "score": "1"})"},
            {"vllm.json", R"({"accuracy": 0.5, "invalid_rate": 0, "num_questions": 10})"},
            {"mmlu_model.json", R"({"score": 0.25, "score:std": 0.43})"},
            {"metrics.json", R"({"name": "gpqa", "aggregate": {"score": 0.75}, "num_examples": 8})"}}),
      ElementsAre(Pair("gpqa score", Pair(0.75, 0)), Pair("gsm8k accuracy", Pair(0.5, 0)),
                  Pair("mmlu score", Pair(0.25, 0)), Pair("s.jsonl", Pair(0.75, 2))));
}

}  // namespace
}  // namespace sweepd
