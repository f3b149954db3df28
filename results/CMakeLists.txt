add_library(sweepd_results STATIC
  csv.cpp differences.cpp formats.cpp lenient_json.cpp main_figure.cpp measurement.cpp native_format.cpp pytest_benchmark_format.cpp
  result_file.cpp)
target_link_libraries(sweepd_results PUBLIC sweepd_base)
