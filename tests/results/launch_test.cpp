// How the files of one launch are read together.

#include "base/text.hpp"
#include "results/formats/other_numbers.hpp"
#include "tests/support/launches.hpp"

namespace sweepd {
namespace {

std::string timed_x(int seconds) { return formatted(R"({{"benchmark": "x", "value": {}}})", seconds); }

Strings first_tokens(const Files& files, const SeriesRules& rules = {}) {
  Strings lines = read_files(files, rules).mains();
  std::erase_if(lines, [](const std::string& line) { return !contains(line, "ttft"); });
  return lines;
}

}  // namespace

TEST(Launch, NamesakesAreToldApartByWhatDiffersInTheirFilesNames) {
  EXPECT_THAT(
      read_files({{"base_fp16_20260101-1200.json", timed_x(1)}, {"base_int8_20260101-1201.json", timed_x(2)}})
          .mains(),
      ElementsAre("x/file=fp16 time 1", "x/file=int8 time 2"));
  EXPECT_THAT(read_files({{"r_1790000000.json", timed_x(1)}, {"r_1790000009.json", timed_x(2)}}).mains(),
              ElementsAre("x/record=1 time 1", "x/record=2 time 2"));
  EXPECT_THAT(read_files({{"8318_short.Xk2.json", timed_x(1)}, {"8320_long.b7Q.json", timed_x(2)}}).mains(),
              ElementsAre("x/file=short time 1", "x/file=long time 2"));
  EXPECT_THAT(read_files({{"r_10001.json", timed_x(1)}, {"r_9999.json", timed_x(2)}}).mains(),
              ElementsAre("x/record=2 time 1", "x/record=1 time 2"));
  EXPECT_THAT(read_files({{"r_1000.json", timed_x(1)}, {"r_2048.json", timed_x(2)}}).mains(),
              ElementsAre("x/file=1000 time 1", "x/file=2048 time 2"));
  const ReadLaunch appended = read_files({{"r.json", served() + served()}});
  EXPECT_THAT(appended.mains(), testing::Contains("chat/request_rate=4 record=2 median_ttft_ms 0.04"));
  EXPECT_THAT(appended.doubts, ElementsAre(HasSubstr("settings: {ignore: [record]}")));
}

TEST(Launch, RecordsAreRepeatsWhereTheFormatOrTheUserSaysSo) {
  const auto twice = testing::ElementsAreArray(Strings(2, "chat/request_rate=4 median_ttft_ms 0.04"));
  EXPECT_THAT(first_tokens({{"run=0.json", served()}, {"run=1.json", served()}}), twice);
  EXPECT_THAT(first_tokens({{"r.json", served({{"run_number", 0}}) + served({{"run_number", 1}})}}), twice);
  EXPECT_THAT(first_tokens({{"r.json", served() + served()}}, {.settings = {.ignore = {"record"}}}), twice);
  EXPECT_THAT(first_tokens({{"a.json", served()}, {"b.json", served()}}, {.settings = {.ignore = {"file"}}}),
              twice);
  EXPECT_THAT(first_tokens({{"run=0.json", served()}, {"run=1.json", served({{"completed", 0}})}}),
              IsEmpty());
}

TEST(Launch, SideFilesAreNoFaultAndASummaryIsNoRun) {
  const std::string estimates = R"({"mean": {"point_estimate": 5}, "median_abs_dev": {}})";
  const std::vector<std::pair<Files, Strings>> folders{
      {{{"s/run=0.json", served()}}, {"s/summary.json", "summary.csv", "s/run=0.pytorch.json"}},
      {{{"r.json", timed_x(1)}}, {"mlperf_log_accuracy.json", "logs/mlperf_log_trace.json"}},
      {{{"host/0123abcd-py3.json", timed_x(1)}}, {"host/machine.json", "benchmarks.json"}},
      {{{"profile_runs/run_1/profile_export_aiperf.json", timed_x(1)}},
       {"profile_runs/run_1/inputs.json", "profile_runs/run_1/profile_export.jsonl",
        "aggregate/profile_export_aiperf_aggregate.json"}},
      {{{"criterion/a/new/estimates.json", estimates}},
       {"criterion/a/new/tukey.json", "criterion/a/base/estimates.json",
        "criterion/a/change/estimates.json"}}};
  for (const auto& [results, side_files] : folders) {
    Files all = results;
    for (const std::string& name : side_files)
      all[name] = contains(name, "summary.json") ? served() : contains(name, "estimates") ? estimates : "";
    const ReadLaunch reading = read_files(all);
    EXPECT_EQ(reading.mains(), read_files(results).mains());
    EXPECT_EQ(reading.left_out.entries().size(), side_files.size()) << side_files.front();
    EXPECT_EQ(reading.left_out.dropped(), 0);
  }
  EXPECT_THAT(first_tokens({{"summary.json", served()}}), testing::SizeIs(1));
  EXPECT_THAT(read_files({{"20260101-a.json", served()}, {"benchmarks.json", timed_x(9)}}).mains(),
              testing::Contains("x time 9"));
}

TEST(Launch, APassRateMayHaveANamesake) {
  EXPECT_THAT(read_files({{"unit.xml", R"(<testsuite><testcase name="a"/></testsuite>)"},
                          {"own.json", R"({"benchmark": "tests", "metric": "total_pass", "value": 7})"}})
                  .mains(),
              testing::Contains("tests/file=own total_pass 7"));
}

TEST(Launch, RepeatsThatDifferInAKeyThatMayBeASettingAreAnnounced) {
  const auto doubts = [](const char* key, const Json& one, const Json& other, const SeriesRules& rules = {}) {
    const Json records{{{"benchmark", "x"}, {"value", 1}, {key, one}},
                       {{"benchmark", "x"}, {"value", 2}, {key, other}}};
    return read_files({{"r.json", dump_json(records)}}, rules).doubts;
  };
  EXPECT_THAT(doubts("key", "int", "uuid"), ElementsAre(HasSubstr("'settings: {vary: [key]}'")));
  EXPECT_THAT(doubts("timeout_ms", 1, 4), testing::SizeIs(1));
  EXPECT_THAT(doubts("sparsity", 0.03125, 0.015625), testing::SizeIs(1));
  EXPECT_THAT(doubts("timeout_ms", 1, 4, {.settings = {.ignore = {"timeout_ms"}}}), IsEmpty());
  EXPECT_THAT(doubts("elapsed", 1.23456, 1.34567), IsEmpty());
  EXPECT_THAT(doubts("seed", 1, 2), IsEmpty());
}

TEST(Launch, APrintedFigureCountsUnlessAFileHasIt) {
  const ReadLaunch reading = read_files(
      {{"r.json", R"({"model_type": "m", "n_prompt": 8, "n_gen": 0, "avg_ts": 70.123})"},
       {"out.log", "| model | test |  t/s |\n| m | pp8 | 70.12 |\n| m | tg4 | 9 |\n| m | new kind | 3 |\n"}});
  EXPECT_THAT(reading.mains(),
              ElementsAre("m/pp n_prompt=8 n_depth=0 avg_ts 70.123", "m/tg n_gen=4 n_depth=0 avg_ts 9",
                          "m/new kind n_depth=0 avg_ts 3"));
}

TEST(Launch, ALogThatRepeatsLoadGensSummaryIsNoOtherRun) {
  const std::string summary =
      "MLPerf Results Summary\nScenario : Offline\nSamples per second: 5\nResult is : VALID\n";
  EXPECT_THAT(read_files({{"console.log", summary}, {"mlperf_log_summary.txt", summary}}).mains(),
              ElementsAre("mlperf/Offline samples_per_second 5"));
}

TEST(Launch, FailuresAndZerosAreFigures) {
  const SeriesRules goodput{.metrics = {{.pattern = "request_goodput", .main = true}}};
  EXPECT_THAT(
      read_files({{"r.json", served({{"completed", 199}, {"request_goodput", 0}})}}, goodput).mains(),
      testing::IsSupersetOf({"chat/request_rate=4 error_rate 0.005", "chat/request_rate=4 request_goodput 0",
                             "chat/request_rate=4 median_ttft_ms 0.04"}));
  EXPECT_THAT(read_files({{"r.json", served({{"completed", 0}})}}).mains(),
              ElementsAre("chat/request_rate=4 error_rate 1"));
  EXPECT_THAT(read_files({{"r.json", R"({"input_config": {"model": ["m"]}, "error_summary": [{"count": 1}],
      "request_count": {"unit": "requests", "avg": 3}})"}})
                  .mains(),
              ElementsAre("m error_rate 0.25"));
}

TEST(Launch, ASpreadsheetsTotalIsNoBenchmark) {
  EXPECT_THAT(read_files({{"r.csv", "benchmark,value\na,1\nb,2\nTotal,3\n"}}).mains(),
              ElementsAre("a time 1", "b time 2"));
  EXPECT_THAT(read_files({{"r.csv", "benchmark,value\na,1\nb,2\ntotal,7\n"}}).mains(), testing::SizeIs(3));
}

TEST(Launch, AGuidellmSweepNamesItsLoadsByTheirStep) {
  const std::string report =
      R"({"benchmarks": [{"args": {"profile": {"type_": "sweep"}, "strategy": {"type_": "constant", "rate": 3.7182}},
      "worker": {"backend_model": "m"}, "request_totals": {"successful": 3, "errored": 1, "incomplete": 5},
      "metrics": {"requests_per_second": {"successful": {"mean": 3.5}}}}]})";
  EXPECT_THAT(read_files({{"r.json", report}}).mains(),
              ElementsAre("m/strategy=constant step=1 error_rate 0.25",
                          "m/strategy=constant step=1 requests_per_second 3.5"));
}

TEST(Launch, TheNumbersThatNoReaderTakesAreListed) {
  using Counts = std::map<std::string, std::size_t>;
  EXPECT_EQ(
      other_numbers_in(
          {"r.json",
           R"({"machine_info": {"cpus": 8}, "benchmarks": [{"name": "a", "stats": {"median": 1, "iqr": 2}},
      {"name": "b", "stats": {"median": 3, "iqr": 4}}]})"}),
      (Counts{{"/benchmarks/*/stats/iqr", 2}, {"/machine_info/cpus", 1}}));
}

}  // namespace sweepd
