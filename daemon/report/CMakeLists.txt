find_file(SWEEPD_CHART_JS chart.min.js PATHS /usr/share/javascript/chart.js REQUIRED DOC "Chart.js 3 or newer, minified")
sweepd_embed(${SWEEPD_CHART_JS} kChartMinJs chart.min.js)
set(web ${CMAKE_CURRENT_SOURCE_DIR}/web)
sweepd_embed(${web}/page.html kPageHtml)
sweepd_embed(${web}/style.css kStyleCss)
foreach(script Benchmarks Capacities Causes Charts Curves Dashboard Elements Races Report Sweeps)
  string(TOLOWER ${script}.js file)
  sweepd_embed(${web}/${file} k${script}Js)
endforeach()

sweepd_folder(report USES explain history score upload
  MESSAGES messages.hpp prometheus.cpp report_text.cpp
  PAGE page.cpp
  SERVICE service.cpp
  WORKER curves.cpp report_data.cpp worker.cpp
  DASHBOARD dashboard.cpp
  CLIENT cli.cpp)
