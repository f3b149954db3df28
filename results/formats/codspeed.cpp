#include "base/json.hpp"
#include "results/formats/figures.hpp"
#include "results/formats/formats.hpp"

namespace sweepd {
namespace {

bool is_codspeed(const Json& record) {
  return member(member(record, "creator"), "name") == "pytest-codspeed";
}

void read_codspeed(const Json& record, const ReaderContext& context) {
  if (member(member(record, "instrument"), "type") != "walltime")
    fail(Fault::kInput, "pytest-codspeed records times only with --codspeed-mode=walltime");
  for (const Json& benchmark : member(record, "benchmarks")) {
    const std::string name = text_member(benchmark, "uri");
    if (name.empty()) fail(Fault::kInput, R"(an entry of "benchmarks" has no "uri")");
    Figures figures(context.readings, {.benchmark = name});
    for (const std::string metric : {"median", "mean", "min", "max"})
      figures.add_cost(metric, member(member(benchmark, "stats"), (metric + "_ns").c_str()), "ns",
                       metric == "median");
  }
}

}  // namespace

const JsonFormat kCodspeedFormat{"pytest-codspeed", is_codspeed, read_codspeed};

}  // namespace sweepd
