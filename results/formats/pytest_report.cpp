// The file of pytest-json-report, as a pass rate. ExecuTorch's subtests are counted where there are any.

#include "base/json.hpp"
#include "base/text.hpp"
#include "results/formats/formats.hpp"

namespace sweepd {
namespace {

bool is_pytest_report(const Json& record) {
  return record.contains("exitcode") && member(record, "summary").is_object();
}

const Json& subtests_of(const Json& test) { return member(member(test, "metadata"), "subtests"); }

/// A test that passed after a rerun, or with subtests, is left with that plugin's word.
void count_outcome(TestTally& tally, const std::string& outcome, std::int64_t count) {
  if (is_one_of(outcome, {"passed", "xpassed", "rerun", "subtests passed"})) tally.passed += count;
  if (is_one_of(outcome, {"failed", "error", "subtests failed"})) tally.failed += count;
  if (is_one_of(outcome, {"skipped", "xfailed", "subtests skipped", "subtests xfailed"}))
    tally.skipped += count;
}

/// As pytest's summary does: a teardown that breaks is an error beside the test's own outcome.
void count_test(TestTally& tally, const Json& test) {
  const auto outcome_of = [&](const char* stage) { return text_member(member(test, stage), "outcome"); };
  const std::string outcome = text_member(test, "outcome");
  const bool has_failed_stage = outcome_of("setup") == "failed" || outcome_of("call") == "failed";
  // So it is left if pytest was interrupted in it.
  if (outcome == "passed" && test.contains("setup") && !test.contains("call")) return;
  if (outcome == "error" && outcome_of("teardown") == "failed") count_outcome(tally, outcome_of("call"), 1);
  count_outcome(tally, outcome != "xfailed" && has_failed_stage ? "failed" : outcome, 1);
}

void count_subtests(TestTally& tally, const Json& test) {
  for (const Json& subtest : subtests_of(test)) {
    const Json& result = member(subtest, "Result");
    tally.passed += result == "Pass" ? 1 : 0;
    tally.failed += result == "Fail" ? 1 : 0;
    tally.skipped += result == "Skip" ? 1 : 0;
  }
  if (subtests_of(test).empty() && is_one_of(text_member(test, "outcome"), {"failed", "error"}))
    ++tally.broken;
}

void read_pytest_report(const Json& record, const ReaderContext& context) {
  TestTally& tally = context.readings.tests[suite_of_report(context.stem)];
  const Json& tests = member(record, "tests");
  const bool has_subtests =
      std::any_of(tests.begin(), tests.end(), [](const Json& test) { return subtests_of(test).is_array(); });
  for (const Json& test : tests) {
    if (has_subtests) {
      count_subtests(tally, test);
    } else {
      count_test(tally, test);
    }
  }
  for (const auto& [outcome, count] : record.at("summary").items()) {
    if (tests.is_null() && count.is_number_unsigned())
      count_outcome(tally, outcome, count.get<std::uint32_t>());
  }
  for (const Json& collector : member(record, "collectors")) {
    const std::string outcome = text_member(collector, "outcome");
    if (outcome == "failed" && has_subtests) ++tally.broken;
    if (outcome == "failed" && !has_subtests) ++tally.failed;
    if (outcome == "skipped" && !has_subtests) ++tally.skipped;
  }
  const std::string status = dump_json(record.at("exitcode"));
  const Json& summary = record.at("summary");
  if (status == "1" && tally.failed + tally.broken == 0)
    context.readings.doubts.insert("pytest failed (exit 1), but its report shows no failure to count");
  if (status == "1" && !summary.contains("deselected") &&
      member(summary, "total") < member(summary, "collected") && summary.contains("total"))
    context.readings.doubts.insert("pytest stopped early, so the pass rate covers only the tests that ran");
  if (is_one_of(status, {"2", "3"}))
    context.readings.doubts.insert(formatted(
        "pytest was interrupted (exit {}), so the pass rate covers only the tests that ran", status));
}

}  // namespace

const JsonFormat kPytestReportFormat{"pytest-json-report", is_pytest_report, read_pytest_report};

}  // namespace sweepd
