#include "results/formats/result_file.hpp"

#include "results/scores/main_figure.hpp"
#include "tests/support/testing.hpp"

namespace sweepd {
namespace {

constexpr const char* kPytestSample = R"({"machine_info": {}, "benchmarks": [
  {"name": "test_a", "fullname": "t.py::test_a", "stats": {"median": 2e-3, "mean": NaN, "data": [1, "..."]}}]})";

Readings readings_in(const std::string& text) { return parse_result_file("r.json", text).readings; }

}  // namespace

TEST(ResultFile, LinesAnArrayAndOneObjectReadAlike) {
  const std::string record = R"({"benchmark": "NaN [x", "value": "1500", "unit": "us"})";
  for (const std::string& text : {record, "[" + record + "]", "\xEF\xBB\xBF\r\n" + record + "\r\n\r\n"}) {
    const Readings readings = readings_in(text);
    ASSERT_EQ(readings.measurements.size(), 1);
    EXPECT_EQ(readings.measurements[0].benchmark, "NaN [x");
    EXPECT_EQ(readings.measurements[0].value, 0.0015);
  }
}

TEST(ResultFile, ABadValueIsFlaggedAndTheRestIsKept) {
  for (const std::string value :
       {"null", "NaN", "-nan", "+INFINITY", "-Infinity", "1e999", "0", "-1", "\"fast\""}) {
    const Readings readings = readings_in(R"([{"benchmark": "bad", "value": )" + value +
                                          R"(}, {"benchmark": "ok", "value": 0, "unit": "B"}])");
    EXPECT_THAT(readings.left_out.warning(), HasSubstr("dropped 1 bad value: bad time")) << value;
    EXPECT_EQ(readings.measurements.size(), 1) << value;
  }
}

TEST(ResultFile, PytestBenchmarkGoesByFullNameAndMedian) {
  const Readings readings = readings_in(kPytestSample);
  ASSERT_EQ(readings.measurements.size(), 1);
  EXPECT_EQ(readings.measurements[0].benchmark + " " + readings.measurements[0].metric,
            "t.py::test_a median");
  EXPECT_THAT(readings.left_out.warning(), HasSubstr("dropped 1 bad value: t.py::test_a mean"));
}

TEST(ResultFile, AFileCutAnywhereIsBroken) {
  for (const std::string text :
       {kPytestSample, R"([{"benchmark": "a", "value": 1}, {"benchmark": "b", "value": 2}])"}) {
    for (std::size_t length = 0; length < text.size(); ++length)
      ASSERT_NE(error_of([&] { readings_in(text.substr(0, length)); }), "") << length;
  }
}

TEST(ResultFile, AnOddRecordAmongResultsIsNamed) {
  EXPECT_THAT(error_of([] { readings_in(R"({"benchmark": "a", "value": 1} {"benchmark": "b"})"); }),
              HasSubstr("record 2"));
  EXPECT_THAT(error_of([] { readings_in(R"({"benchmark": "a", "value": 1, "better": "up"})"); }),
              HasSubstr("\"better\""));
  EXPECT_EQ(parse_result_file("r.json", R"({"traceEvents": []})").format, "");
}

TEST(ResultFile, AKeyThatWasMeantAsTheUnitIsPointedOut) {
  EXPECT_THAT(readings_in(R"({"benchmark": "a", "value": 1, "units": "ms", "host": "x"})").doubts,
              ElementsAre(HasSubstr("did you mean \"unit\"")));
}

TEST(ResultFile, AStarStaysInsideItsFolder) {
  EXPECT_TRUE(matches_pattern("*.json", "a.json"));
  EXPECT_FALSE(matches_pattern("*.json", "sub/a.json"));
  EXPECT_TRUE(matches_pattern("**/*.json", "a.json"));
  EXPECT_TRUE(matches_pattern("./s*/**/a.json", "sub/x/y/a.json"));
}

}  // namespace sweepd
