# Apart from the readers, so that sweepctl starts without loading their libraries.
add_library(sweepd_measurements STATIC
  differences.cpp measurement.cpp formats/csv.cpp scores/main_figure.cpp scores/torchbench_score.cpp
  stats/median.hpp stats/samples.hpp stats/verdict.hpp)
target_link_libraries(sweepd_measurements PUBLIC sweepd_spec)

add_library(sweepd_results STATIC
  formats/dynamo.cpp formats/formats.cpp formats/google_benchmark.cpp formats/hyperfine.cpp formats/junit.cpp
  formats/lenient_json.cpp formats/native.cpp formats/nvbench.cpp formats/plain_csv.cpp
  formats/pytest_benchmark.cpp formats/pytest_report.cpp formats/readings.cpp formats/result_file.cpp
  formats/userbenchmark.cpp formats/v3.cpp identity/metric_names.cpp identity/namesakes.cpp
  identity/settings.cpp identity/stable_names.cpp)
target_link_libraries(sweepd_results PUBLIC sweepd_measurements PRIVATE PkgConfig::pugixml PkgConfig::re2)

# A library of its own, because Boost.Math fills tables when a program starts.
add_library(sweepd_statistics STATIC
  stats/change_points.cpp stats/comparison.cpp stats/contest.cpp stats/distributions.cpp stats/early_intervals.cpp
  stats/judge.cpp stats/looks.cpp stats/matchup.cpp stats/next_rounds.cpp stats/noise.cpp stats/rank_interval.cpp stats/relabelling.cpp
  stats/remarks.cpp scores/geometric_mean.cpp)
target_link_libraries(sweepd_statistics PUBLIC sweepd_results PRIVATE Boost::headers)
