// JUnit XML, as a pass rate. The cases are counted, since writers disagree on the suites' own totals.

#include <pugixml.hpp>

#include "base/error.hpp"
#include "base/text.hpp"
#include "results/formats/formats.hpp"

namespace sweepd {
namespace {

class CaseCounter : public pugi::xml_tree_walker {
 public:
  bool for_each(pugi::xml_node& node) override {
    if (std::string_view(node.name()) != "testcase") return true;
    const bool is_skipped =
        !node.child("skipped").empty() || is_one_of(node.attribute("status").value(), {"notrun", "disabled"});
    ++(!node.child("failure").empty() || !node.child("error").empty() ? tally.failed
       : is_skipped                                                   ? tally.skipped
                                                                      : tally.passed);
    return true;
  }

  TestTally tally;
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
  context.readings.tests[suite_of_report(context.stem)].add(counter.tally);
}

}  // namespace sweepd
