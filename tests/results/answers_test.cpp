// The verdicts on arrays and texts.

#include <numeric>

#include "base/json.hpp"
#include "results/answers/text_answer.hpp"
#include "tests/support/simulated_answers.hpp"
#include "tests/support/testing.hpp"

namespace sweepd {
namespace {

class AnswersTest : public testing::Test {
 protected:
  static constexpr std::size_t kRows = 64;
  static constexpr std::size_t kColumns = 256;

  AnswersTest() {
    for (float& value : truth) value = static_cast<float>(noise.normal());
  }

  /// The truth, with each value changed by what `change` makes of it, its row and its column.
  const Answer* matrix(const std::function<double(float, std::size_t, std::size_t)>& change) {
    std::vector<float> values = truth;
    for (std::size_t at = 0; at < values.size(); ++at)
      values[at] = static_cast<float>(change(values[at], at / kColumns, at % kColumns));
    return maker.array("fp32", {kRows, kColumns}, values);
  }
  const Answer* noisy(double share) {
    return matrix([&](float value, std::size_t /*row*/, std::size_t /*column*/) {
      return value + share * noise.normal();
    });
  }
  const Answer* scaled(double factor, int bits = 24) {
    return matrix([&](float value, std::size_t /*row*/, std::size_t /*column*/) {
      const int exponent = bits - 1 - std::ilogb(value * factor);
      return std::ldexp(std::round(std::ldexp(value * factor, exponent)), -exponent);
    });
  }
  const Answer* with(const std::function<bool(std::size_t, std::size_t)>& is_there, double other) {
    return matrix([&](float value, std::size_t row, std::size_t column) {
      return is_there(row, column) ? other : value;
    });
  }

  /// "different: row 3 is all zeros"
  std::string judged(const AnswerLaunches& baseline, const AnswerLaunches& config,
                     const AnswerRule& rule = {}) {
    const JudgedAnswer one = judge_answers({{{}, rule, baseline, {{"b", config}}}}, maker).at(0);
    return formatted("{}: {}", name_of(one.verdict), one.note);
  }
  std::string steady(const Answer* baseline, const Answer* config, const AnswerRule& rule = {}) {
    return judged(AnswerLaunches(4, baseline), AnswerLaunches(4, config), rule);
  }
  std::string texts(const std::string& first, const std::string& second, const AnswerRule& rule = {}) {
    return steady(maker.text(first), maker.text(second), rule);
  }
  std::string json(const std::string& first, const std::string& second) {
    return texts(lines_of_json(first), lines_of_json(second));
  }

  AnswerMaker maker;
  Noise noise{1};
  std::vector<float> truth = std::vector<float>(kRows * kColumns);
};

using testing::StartsWith;

TEST_F(AnswersTest, TheLimitsAreThoseOfTheType) {
  EXPECT_EQ(steady(scaled(1), scaled(1)), "identical: ");
  EXPECT_EQ(steady(scaled(1), scaled(1 + 0x1p-20)), "close: it differs by 9.5e-07, within fp32's rounding");
  EXPECT_THAT(steady(scaled(1), scaled(1 + 200 * 0x1p-23)), StartsWith("close: borderline: "));
  EXPECT_THAT(steady(scaled(1), scaled(1 + 300 * 0x1p-23)), StartsWith("different: it differs everywhere"));
  EXPECT_THAT(steady(scaled(1), scaled(1, 11)),
              StartsWith("different: it differs everywhere, by about fp16's rounding"));
  EXPECT_THAT(steady(scaled(1), scaled(1, 8)),
              StartsWith("different: it differs everywhere, by about bf16's rounding"));
}

TEST_F(AnswersTest, Bf16ThatWasSavedAsFp32IsJudgedAsBf16ButWholeNumbersAreNot) {
  EXPECT_THAT(steady(scaled(1, 8), scaled(1.004, 8)), HasSubstr("within bf16's rounding"));
  std::vector<float> counts(200);
  std::iota(counts.begin(), counts.end(), 0.0F);
  const Answer* before = maker.floats(counts);
  counts[150] += 1;
  EXPECT_EQ(steady(before, maker.floats(counts)), "different: the value at [150] differs, by 0.66%");
}

TEST_F(AnswersTest, TheNoteSaysWhere) {
  const auto note = [&](const std::function<bool(std::size_t, std::size_t)>& is_there, double value) {
    return steady(scaled(1), with(is_there, value));
  };
  EXPECT_EQ(note([](auto row, auto) { return row == 63; }, 0), "different: row 63 is all zeros");
  EXPECT_THAT(note([](auto row, auto) { return row >= 60; }, 7),
              StartsWith("different: rows 60 to 63 differ, by up to"));
  EXPECT_EQ(note([](auto, auto column) { return column == 5; }, 0), "different: column 5 is zero");
  EXPECT_EQ(note([](auto row, auto column) { return row / 16 == 1 && column / 16 == 2; }, 0),
            "different: a tile of 16 by 16 (rows 16 to 31, columns 32 to 47) is zero");
  EXPECT_EQ(note([](auto row, auto column) { return row == 2 && column == 3; }, NAN),
            "different: the value at [2, 3] is NaN or infinite on one side only");
  EXPECT_EQ(note([](auto row, auto column) { return row % 20 == 1 && column == 4 * row; }, 0),
            "different: 4 of its 16384 values are zero, in 4 of its 64 rows, from row 1 on");
  EXPECT_EQ(note([](auto, auto) { return true; }, 0), "different: it is all zeros");
}

TEST_F(AnswersTest, AMasksFillHidesNothingAndMustMatch) {
  for (const double fill : {-1e4, -1e9, -3.4e38, -HUGE_VAL}) {
    const auto masked = [&](double factor, std::size_t ahead) {
      return matrix([=](float value, std::size_t row, std::size_t column) {
        return column > row + ahead ? fill : value * factor;
      });
    };
    EXPECT_THAT(steady(masked(1, 0), masked(1 + 0x1p-22, 0)), StartsWith("close")) << fill;
    EXPECT_THAT(steady(masked(1, 0), masked(1.01, 0)), StartsWith("different")) << fill;
    EXPECT_THAT(steady(masked(1, 0), masked(1, 1)), HasSubstr("on one side only")) << fill;
  }
}

TEST_F(AnswersTest, ValuesOfAnySizeAreJudgedAlike) {
  for (const double size : {1e-300, 1e-150, 1.0, 1e300}) {
    const auto doubles = [&](double factor) {
      return maker.array<double>("fp64", {3}, {size / 3 * factor, -size / 7, size / 11});
    };
    EXPECT_THAT(steady(doubles(1), doubles(1 + 1e-14)), StartsWith("close")) << size;
    EXPECT_THAT(steady(doubles(1), doubles(1 + 1e-7)), StartsWith("different")) << size;
  }
  EXPECT_THAT(
      steady(maker.array<double>("fp64", {2}, {0.1, 0.3}), maker.array<double>("fp64", {2}, {1e300, 0.3})),
      StartsWith("different"));
  EXPECT_EQ(steady(maker.floats({0.0F}), maker.floats({-0.0F})), "close: its values are equal");
}

TEST_F(AnswersTest, IntegersShapesTypesAndMissingAnswersMustBeEqual) {
  const auto integers = [&](std::int64_t last) { return maker.array<std::int64_t>("int64", {2}, {1, last}); };
  EXPECT_THAT(steady(integers(1000000), integers(1000001)),
              StartsWith("different: the value at [1] differs"));
  EXPECT_THAT(steady(integers(1L << 60), integers((1L << 60) + 1)), StartsWith("different"));
  EXPECT_EQ(steady(scaled(1), maker.floats(truth)), "different: its shape is (16384), and not (64, 256)");
  EXPECT_EQ(steady(integers(1), maker.floats({1, 1})), "different: its type is fp32, and not int64");
  EXPECT_EQ(judged({scaled(1)}, {nullptr}), "different: it is missing");
  EXPECT_EQ(steady(nullptr, scaled(1)), "different: the other side lacks it");
}

TEST_F(AnswersTest, TheBaselinesOwnNoiseWidensTheAllowanceUntilNothingCanBeTold) {
  const auto four = [&](double share) {
    return AnswerLaunches{noisy(share), noisy(share), noisy(share), noisy(share)};
  };
  EXPECT_THAT(judged(four(0.001), four(0.001)), StartsWith("close: within-noise: "));
  EXPECT_THAT(judged(four(0.001), AnswerLaunches(4, scaled(1.02))), StartsWith("different"));
  EXPECT_THAT(judged(four(10), four(10)), HasSubstr("unknown: the baseline's own launches differ too much"));
  EXPECT_THAT(judged(four(10), AnswerLaunches(4, with([](auto, auto) { return true; }, 0))),
              StartsWith("unknown"));
  EXPECT_THAT(judged(four(10), AnswerLaunches(4, with([](auto row, auto) { return row == 1; }, NAN))),
              StartsWith("different"));
}

TEST_F(AnswersTest, ARaceIsUnstableAndTooFewRoundsRaiseNoAlarm) {
  const Answer* wrong = with([](auto row, auto) { return row == 3; }, 0);
  EXPECT_EQ(judged(AnswerLaunches(4, scaled(1)), {scaled(1), wrong, scaled(1), scaled(1)}),
            "unstable: in 1 of 4 launches, row 3 is all zeros");
  EXPECT_EQ(judged(AnswerLaunches(3, scaled(1)), AnswerLaunches(3, wrong)),
            "unknown: row 3 is all zeros; but 3 rounds cannot tell that from an unseeded job");
}

TEST_F(AnswersTest, AJobCanStateItsToleranceOrItsPrecision) {
  EXPECT_THAT(steady(scaled(1), noisy(0.01), {.tolerance = 0.02}), StartsWith("close"));
  EXPECT_THAT(steady(scaled(1), noisy(0.03), {.tolerance = 0.02}), StartsWith("different"));
  EXPECT_THAT(steady(scaled(1), scaled(1 + 0x1p-22), {.tolerance = 0.0}), StartsWith("different"));
  EXPECT_THAT(steady(scaled(1), noisy(0.001), {.as = Precision::kTf32}), HasSubstr("within tf32's rounding"));
}

TEST_F(AnswersTest, OneBrokenLaunchOfTheBaselineIsNoPass) {
  const Answer* cut = maker.add({.remark = "it is cut off"});
  const AnswerCase one{.baseline = {scaled(1), cut, scaled(1), scaled(1)},
                       .configs = {{"b", AnswerLaunches(4, scaled(2))}}};
  EXPECT_FALSE(judge_answers({one}, maker).front().remedy.empty());
}

TEST_F(AnswersTest, ACommonOffsetDoesNotHideALargeDifference) {
  const auto logits = [&](double share) {
    return matrix([&](float value, std::size_t row, std::size_t /*column*/) {
      return 3 * value - 50 - static_cast<double>(row) + share * 3 * noise.normal();
    });
  };
  const AnswerRule bf16{.as = Precision::kBf16};
  EXPECT_THAT(steady(logits(0), logits(0.05), bf16), StartsWith("close"));
  EXPECT_THAT(steady(logits(0), logits(0.5), bf16),
              testing::MatchesRegex("unknown: .* quarter of the spread.*"));
  EXPECT_THAT(steady(logits(0), logits(0.5), {.tolerance = 0.02}), StartsWith("close: borderline"));
}

TEST_F(AnswersTest, TwoPrecisionsAreComparedOnceTheJobSaysHow) {
  const Answer* wide = maker.array<double>("fp64", {2}, {0.1, 0.3});
  EXPECT_THAT(steady(wide, maker.floats({0.1F, 0.3F})), StartsWith("different: its type is fp32"));
  EXPECT_THAT(steady(wide, maker.floats({0.1F, 0.3F}), {.as = Precision::kFp32}), StartsWith("close"));
  EXPECT_THAT(steady(wide, maker.floats({0.1F, 0.4F}), {.as = Precision::kFp32}),
              StartsWith("different: the value at [1]"));
}

TEST_F(AnswersTest, AnArrayGetsOneVerdictAsTextAndAsAFile) {
  const auto as_text = [&](const Answer* array) {
    std::vector<float> values(truth.size());
    maker.read(*array, 0, {reinterpret_cast<char*>(values.data()), array->size});
    return maker.text(lines_of_json(dump_json(values)));
  };
  for (const auto& [factor, bits] : {std::pair(1 + 1e-6, 24), {1.0001, 24}, {1.01, 8}, {1.06, 8}}) {
    const Answer* one = scaled(1, bits);
    const Answer* other = scaled(factor, bits);
    EXPECT_EQ(steady(as_text(one), as_text(other)).substr(0, 5), steady(one, other).substr(0, 5)) << factor;
  }
}

TEST_F(AnswersTest, AnyNumberOfWrongConfigsIsFound) {
  for (const int wrong : {1, 10, 19}) {
    AnswerCase one{.baseline = AnswerLaunches(4, maker.floats({1.1F}))};
    for (int config = 0; config < 19; ++config)
      one.configs[std::to_string(config)].assign(4, maker.floats({config < wrong ? 1.2F : 1.1F}));
    EXPECT_EQ(
        std::ranges::count(judge_answers({one}, maker), AnswerVerdict::kDifferent, &JudgedAnswer::verdict),
        wrong);
  }
}

TEST_F(AnswersTest, IdenticalConfigsThatTossCoinsAreSeldomDifferent) {
  for (const int arrays : {1, 20}) {
    for (const int configs : {2, 5}) {
      AnswerTally tally = simulate_arrays({.arrays = arrays, .configs = configs, .size = 2, .race = 0.5},
                                          arrays == 1 ? 500 : 100);
      EXPECT_LE(tally[AnswerVerdict::kDifferent], 5) << arrays << " " << configs;
    }
  }
  EXPECT_GT(simulate_arrays({.arrays = 20, .configs = 3, .noise = 0.001, .fault = 0.02},
                            10)[AnswerVerdict::kDifferent],
            99);
}

TEST_F(AnswersTest, TheNumbersOfATextAreComparedAsNumbers) {
  for (const auto& [first, second] : std::vector<std::pair<std::string, std::string>>{
           {"sum 0.30000000000000004\n", "sum 0.3"},
           {"1e3 items", "1000.0 items"},
           {"loss=2.3456", "loss=2.3457"},
           {"[ 1.5  10.25]", "[1.5 10.25]"},
           {"1.5\n2.5\n3.5\n4.5\n5.5\n6.5\n7.5\n1e-9", "1.5\n2.5\n3.5\n4.5\n5.5\n6.5\n7.5\n-2e-9"}})
    EXPECT_THAT(texts(first, second), StartsWith("close")) << first;
  for (const auto& [first, second] : std::vector<std::pair<std::string, std::string>>{
           {"total 1000000", "total 1000001"},
           {"total 1000000.0", "total 1000001.0"},
           {"accuracy 0.5", "accuracy 0.6"},
           {"id 12345678901234567890", "id 12345678901234567891"},
           {"v1.10.2", "v1.1.2"},
           {"code 007", "code 7"},
           {"1000000.5 0.001", "1000000.5 0.002"},
           {"yes", "no"},
           {"a\nb", "a"}})
    EXPECT_THAT(texts(first, second), StartsWith("different")) << first;
  EXPECT_EQ(texts("a\nloss 2.0\nb", "a\nloss 2.5\nc"), "different: line 3 differs, and 1 more differs");
  EXPECT_THAT(texts("n 100", "n 101", {.tolerance = 0.02}), StartsWith("close"));
}

TEST_F(AnswersTest, ATimingInATextHidesNoOtherChange) {
  AnswerLaunches baseline;
  AnswerLaunches config;
  for (const char* time : {"0.51", "0.62", "0.55", "0.58"}) {
    baseline.push_back(maker.text(formatted("loss 2.01 in {} s", time)));
    config.push_back(maker.text(formatted("loss 2.21 in {} s", time)));
  }
  EXPECT_THAT(judged(baseline, config), StartsWith("unknown"));
}

TEST_F(AnswersTest, JsonIsComparedByItsValues) {
  EXPECT_EQ(json(R"({"a": 1, "b": [NaN, "x"]})", "{\n \"b\": [NaN, \"x\"],\n \"a\": 1}"), "identical: ");
  EXPECT_EQ(json(R"({"a": {"b": 2.0}})", R"({"a": {"b": 2.5}})"),
            "different: the value at /a/b differs, by 20%");
  EXPECT_EQ(json(R"({"a": 1, "b": 2})", R"({"b": 2})"), "different: it lacks the value at /a");
  EXPECT_EQ(json(R"({"a": 1})", R"({"a": 1, "b": 2})"), "different: it alone has the value at /b");
  EXPECT_THAT(json("[NaN]", "[Infinity]"), StartsWith("different"));
  EXPECT_THAT(json("{\"a\": 1}\n{\"a\": 2}\n", "{\"a\": 1}\n{\"a\": 3}\n"), HasSubstr("/1/a differs"));
  EXPECT_THAT(error_of([] { lines_of_json(R"({"a": [1, )"); }), HasSubstr("cut off"));
}

}  // namespace
}  // namespace sweepd
