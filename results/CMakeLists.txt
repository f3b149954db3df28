# Apart from the readers, so that sweepctl starts without loading their libraries.
add_library(sweepd_measurements STATIC csv.cpp differences.cpp main_figure.cpp measurement.cpp torchbench_score.cpp)
target_link_libraries(sweepd_measurements PUBLIC sweepd_base)

add_library(sweepd_results STATIC
  lenient_json.cpp readings.cpp result_file.cpp
  identity/metric_names.cpp identity/namesakes.cpp identity/settings.cpp identity/stable_names.cpp
  formats/dynamo.cpp formats/formats.cpp formats/google_benchmark.cpp formats/hyperfine.cpp formats/junit.cpp
  formats/native.cpp formats/nvbench.cpp formats/plain_csv.cpp formats/pytest_benchmark.cpp
  formats/pytest_report.cpp formats/userbenchmark.cpp formats/v3.cpp
  payloads/artifact_name.cpp payloads/scribe_messages.cpp payloads/v3_records.cpp)
target_link_libraries(sweepd_results PUBLIC sweepd_measurements PRIVATE PkgConfig::pugixml PkgConfig::re2)

# A library of its own, because Boost.Math fills tables when a program starts.
add_library(sweepd_statistics STATIC
  stats/change_points.cpp stats/comparison.cpp stats/distributions.cpp stats/geometric_mean.cpp stats/looks.cpp
  stats/rank_interval.cpp stats/remarks.cpp)
target_link_libraries(sweepd_statistics PUBLIC sweepd_results PRIVATE Boost::headers)

find_file(SWEEPD_CHART_JS chart.min.js PATHS /usr/share/javascript/chart.js REQUIRED DOC "Chart.js 3 or newer, minified")
sweepd_embed(${SWEEPD_CHART_JS} kChartMinJs)
set(web ${CMAKE_CURRENT_SOURCE_DIR}/report/web)
sweepd_embed(${web}/page.html kPageHtml)
sweepd_embed(${web}/style.css kStyleCss)
foreach(script Benchmarks Charts Dashboard Elements Report)
  string(TOLOWER ${script}.js file)
  sweepd_embed(${web}/${file} k${script}Js)
endforeach()
add_library(sweepd_report STATIC report/metrics.cpp report/page.cpp)
target_link_libraries(sweepd_report PUBLIC sweepd_base)
