// JUnit XML, as a pass rate. The cases are counted, since most writers disagree on the suites' own totals.

#include <pugixml.hpp>

#include "base/error.hpp"
#include "base/text.hpp"
#include "results/formats/formats.hpp"

namespace sweepd {
namespace {

std::int64_t count_children(const pugi::xml_node& node, const char* name) {
  return std::distance(node.children(name).begin(), node.children(name).end());
}

/// CTest writes a test that it could not start as skipped, and fails it.
bool could_not_start(const pugi::xml_node& test) {
  const std::string_view why = test.child("skipped").attribute("message").value();
  return std::string_view(test.attribute("status").value()) == "notrun" && !why.empty() &&
         !why.starts_with("SKIP_") && why != "Disabled" && test.attribute("result").empty();
}

TestTally outcome_of_case(const pugi::xml_node& test) {
  if (!test.child("failure").empty() || !test.child("error").empty() || could_not_start(test))
    return {.failed = 1};
  const bool is_skipped =
      !test.child("skipped").empty() || is_one_of(test.attribute("status").value(), {"notrun", "disabled"});
  return is_skipped ? TestTally{.skipped = 1} : TestTally{.passed = 1};
}

/// pytest leaves the test that it was running as an element without a name.
bool was_interrupted(const pugi::xml_node& test) {
  return std::string_view(test.name()) == "testcase" && test.attribute("name").empty() &&
         test.first_child().empty() && test.attribute("status").empty();
}

using CasesByName = std::map<std::string, std::vector<pugi::xml_node>>;

/// pytest's summary counts each failed subtest and teardown, and each passed subtest, which only `tests`
/// shows.
TestTally pytest_tally(const CasesByName& cases, std::int64_t total) {
  TestTally tally;
  for (const auto& [name, tries] : cases) {
    std::int64_t failures = 0;
    std::int64_t errors = 0;
    for (const pugi::xml_node& test : tries) {
      failures += count_children(test, "failure");
      errors += count_children(test, "error");
      tally.skipped += count_children(test, "skipped");
    }
    tally.failed += failures + errors;
    tally.passed += outcome_of_case(tries.back()).passed;
    // `tests` counts one that failed and then broke in its teardown only once.
    if (failures > 0 && errors > 0 && tries.size() > 1) ++total;
  }
  tally.passed = std::max(tally.passed, total - tally.failed - tally.skipped);
  return tally;
}

TestTally tally_of_suite(const pugi::xml_node& suite) {
  CasesByName cases;
  for (const pugi::xml_node& test : suite.children("testcase")) {
    if (!was_interrupted(test))
      cases[formatted("{}\n{}", test.attribute("classname").value(), test.attribute("name").value())]
          .push_back(test);
  }
  const std::int64_t total = suite.attribute("tests").as_uint();
  const bool is_pytests = std::string_view(suite.attribute("name").value()) == "pytest" ||
                          std::string_view(suite.parent().attribute("name").value()) == "pytest tests";
  if (is_pytests && !cases.empty()) return pytest_tally(cases, total);
  // Namesakes are tries of one test where the suite counts them once, and else different tests.
  const bool has_reruns = total == std::ssize(cases);
  TestTally tally;
  for (const auto& [name, tries] : cases) {
    for (auto test = has_reruns ? tries.end() - 1 : tries.begin(); test != tries.end(); ++test)
      tally.add(outcome_of_case(*test));
  }
  // A suite that crashed, or failed to load, may list no case.
  if (suite.child("testsuite").empty() && tally.failed == 0)
    tally.failed = std::max<std::int64_t>(count_children(suite, "error") + count_children(suite, "failure"),
                                          cases.empty() ? suite.attribute("errors").as_uint() : 0);
  return tally;
}

class CaseCounter : public pugi::xml_tree_walker {
 public:
  bool for_each(pugi::xml_node& node) override {
    if (std::string_view(node.name()) == "testsuite" || !node.child("testcase").empty())
      tally.add(tally_of_suite(node));
    is_cut_short |= was_interrupted(node);
    return true;
  }

  TestTally tally;
  bool is_cut_short = false;
};

}  // namespace

bool looks_like_junit(std::string_view text) {
  return trim(text).starts_with('<') && contains(text.substr(0, 4 * kKiB), "<testsuite");
}

void read_junit(std::string_view text, const ReaderContext& context) {
  pugi::xml_document document;
  const pugi::xml_parse_result parsed =
      document.load_buffer(text.data(), text.size(), pugi::parse_minimal, pugi::encoding_utf8);
  if (parsed.status != pugi::status_ok) {
    const std::string_view before = text.substr(0, static_cast<std::size_t>(parsed.offset));
    fail(Fault::kInput, "line {}: the XML is broken or cut off ({})",
         std::count(before.begin(), before.end(), '\n') + 1, lowercase(parsed.description()));
  }
  CaseCounter counter;
  document.traverse(counter);
  if (counter.is_cut_short)
    context.readings.doubt("the tests were interrupted, so the pass rate covers only those that ran");
  context.readings.tests[suite_of_report(context.stem)].add(counter.tally);
}

}  // namespace sweepd
