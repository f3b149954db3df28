#include "daemon/report/page.hpp"

#include "base/text.hpp"
#include "embedded/answers.js.hpp"
#include "embedded/benchmarks.js.hpp"
#include "embedded/bisections.js.hpp"
#include "embedded/capacities.js.hpp"
#include "embedded/causes.js.hpp"
#include "embedded/charts.js.hpp"
#include "embedded/curves.js.hpp"
#include "embedded/d3.min.js.hpp"
#include "embedded/dashboard.js.hpp"
#include "embedded/elements.js.hpp"
#include "embedded/lead.js.hpp"
#include "embedded/metrics.js.hpp"
#include "embedded/page.html.hpp"
#include "embedded/races.js.hpp"
#include "embedded/report.js.hpp"
#include "embedded/runs.js.hpp"
#include "embedded/style.css.hpp"
#include "embedded/sweeps.js.hpp"

namespace sweepd {
namespace {

std::string page_with(std::string_view start, const std::string& data) {
  std::string scripts = "\"use strict\";\n";
  for (const std::string_view script :
       {kElementsJs, kChartsJs, kCausesJs, kBenchmarksJs, kCurvesJs, kCapacitiesJs, kRacesJs, kAnswersJs,
        kBisectionsJs, kLeadJs, kMetricsJs, kReportJs, start})
    scripts += script;
  std::string page = replace_all(kPageHtml, "/*STYLE*/", kStyleCss);
  page = replace_all(replace_all(page, "/*D3*/", kD3MinJs), "/*SCRIPTS*/", scripts);
  // Last, so that nothing in the data is taken for a marker. With no '<', nothing in it can end its element.
  return replace_all(page, "\"DATA\"", replace_all(data, "<", "\\u003c"));
}

}  // namespace

std::string report_page(const std::string& data) { return page_with("showEmbeddedReport();\n", data); }

std::string dashboard_page() {
  return page_with(std::string(kSweepsJs).append(kRunsJs).append(kDashboardJs), "null");
}

}  // namespace sweepd
