find_path(SWEEPD_D3_MODULES d3-scale PATHS /usr/share/nodejs REQUIRED DOC "The folder that holds d3-scale and D3's other modules")
# Each comes after those that it uses.
set(d3 "")
foreach(module array collection color format interpolate time time-format scale path shape selection axis)
  file(READ ${SWEEPD_D3_MODULES}/d3-${module}/dist/d3-${module}.min.js text)
  string(APPEND d3 "${text}\n")
endforeach()
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/d3.new.js "${d3}")
file(COPY_FILE ${CMAKE_CURRENT_BINARY_DIR}/d3.new.js ${CMAKE_CURRENT_BINARY_DIR}/d3.min.js ONLY_IF_DIFFERENT)
sweepd_embed(${CMAKE_CURRENT_BINARY_DIR}/d3.min.js kD3MinJs)
set(web ${CMAKE_CURRENT_SOURCE_DIR}/web)
sweepd_embed(${web}/page.html kPageHtml)
sweepd_embed(${web}/style.css kStyleCss)
foreach(script Answers Benchmarks Bisections Capacities Causes Charts Curves Dashboard Elements Lead Metrics Races Report Runs Sweeps)
  string(TOLOWER ${script}.js file)
  sweepd_embed(${web}/${file} k${script}Js)
endforeach()

sweepd_folder(report USES explain history score upload
  MESSAGES messages.hpp prometheus.cpp report_text.cpp
  PAGE page.cpp
  SERVICE service.cpp
  WORKER curves.cpp finding.cpp problems.cpp report_data.cpp worker.cpp
  DASHBOARD dashboard.cpp
  CLIENT cli.cpp)
