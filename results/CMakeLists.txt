# Apart from the readers, so that sweepctl starts without loading their libraries.
add_library(sweepd_measurements STATIC
  alert.cpp answers/answer.cpp answers/judged.cpp answers/launches.cpp differences.cpp goals/goal_record.cpp left_out.cpp measurement.cpp formats/csv.cpp scores/main_figure.cpp scores/torchbench_score.cpp
  profiles/explanation.cpp profiles/explanation_text.cpp stats/cards.hpp stats/median.hpp stats/samples.hpp stats/verdict.hpp
  series/config_identity.hpp series/job_costs.hpp series/mean_choice.cpp series/scale.cpp series/units.cpp trend/figures.hpp)
target_link_libraries(sweepd_measurements PUBLIC sweepd_spec)

# Apart from the readers, because each supervisor has it.
add_library(sweepd_extract STATIC extract/extractor.cpp extract/rule_matches.cpp extract/lines.cpp extract/text_marks.hpp)
target_link_libraries(sweepd_extract PUBLIC sweepd_spec sweepd_pattern)

add_library(sweepd_results STATIC
  formats/aiperf.cpp formats/asv.cpp formats/codspeed.cpp formats/extract_from_files.cpp formats/figures.cpp
  formats/llama_bench.cpp formats/mlperf.cpp formats/nccl.cpp formats/perf_report.cpp formats/serving.cpp
  formats/criterion.cpp formats/guidellm.cpp formats/launch_reader.cpp formats/nvbandwidth.cpp formats/other_numbers.cpp formats/pyperf.cpp
  formats/requests.cpp formats/side_files.cpp formats/tritonbench.cpp
  formats/dynamo.cpp formats/evaluations.cpp formats/formats.cpp formats/google_benchmark.cpp formats/hyperfine.cpp formats/junit.cpp
  formats/lenient_json.cpp formats/native.cpp formats/nvbench.cpp formats/plain_csv.cpp
  formats/pytest_benchmark.cpp formats/pytest_report.cpp formats/readings.cpp formats/result_file.cpp
  formats/userbenchmark.cpp formats/v3.cpp goals/goal_reader.cpp goals/launch_count.cpp goals/load_search.cpp identity/metric_names.cpp identity/namesakes.cpp
  identity/settings.cpp identity/stable_names.cpp identity/variant.cpp identity/varied_settings.cpp
  identity/work.cpp series/catalogue.cpp series/label.cpp series/unmatched_rules.cpp)
target_link_libraries(sweepd_results PUBLIC sweepd_measurements sweepd_extract PRIVATE PkgConfig::pugixml)

# A library of its own, because Boost.Math fills tables when a program starts.
add_library(sweepd_statistics STATIC
  stats/comparison.cpp stats/contest.cpp stats/distributions.cpp stats/early_intervals.cpp
  stats/judge.cpp stats/looks.cpp stats/matchup.cpp stats/next_rounds.cpp stats/noise.cpp stats/rank_interval.cpp stats/relabelling.cpp
  stats/boundary.cpp stats/comparer.cpp stats/evidence.hpp stats/failures.cpp stats/far_launches.cpp stats/first_cells.cpp
  stats/prospects.cpp stats/rules.hpp stats/tick.cpp
  stats/along.cpp stats/crowding.cpp stats/ranking.cpp stats/remarks.cpp scores/geometric_mean.cpp
  goals/key_effects.cpp goals/race.cpp goals/race_estimates.cpp goals/race_standing.cpp goals/target_verdict.cpp
  trend/config_judge.cpp trend/config_tracks.cpp trend/course.cpp trend/failure_trend.cpp trend/level_verdicts.cpp trend/line.hpp trend/line_judge.cpp
  trend/spikes.cpp trend/standing.hpp trend/suspicion.cpp)
target_link_libraries(sweepd_statistics PUBLIC sweepd_results PRIVATE Boost::headers)

# Every value of an array passes through these.
add_library(sweepd_arrays STATIC
  answers/content_hash.cpp answers/shelf.cpp answers/arrays/array_gaps.cpp answers/arrays/array_place.cpp
  answers/arrays/array_reader.cpp answers/arrays/element_type.cpp answers/arrays/narrowing.cpp answers/arrays/vectorised.hpp answers/arrays/yardstick.cpp)
target_include_directories(sweepd_arrays SYSTEM PRIVATE ${SWEEPD_XXHASH_HEADER})
target_compile_options(sweepd_arrays PRIVATE -fopenmp-simd $<$<CONFIG:Release>:-O3>)
target_link_libraries(sweepd_arrays PUBLIC sweepd_measurements)

add_library(sweepd_likeness STATIC
  answers/text_answer.cpp answers/files/intake.cpp answers/files/lm_eval.cpp answers/files/npy.cpp
  answers/files/question_table.cpp answers/files/row_order.cpp answers/files/safetensors.cpp answers/files/score_files.cpp
  answers/files/stored_array.hpp answers/judge/accepted.cpp answers/judge/closeness.cpp answers/judge/deals.cpp
  answers/judge/judge.cpp answers/judge/ruler.cpp answers/judge/score_trial.cpp answers/judge/score_verdict.cpp
  answers/judge/joint_deals.cpp answers/judge/separation.cpp answers/judge/settings.cpp)
target_link_libraries(sweepd_likeness PUBLIC sweepd_arrays sweepd_statistics)

add_library(sweepd_npz STATIC answers/files/npz.cpp)
target_link_libraries(sweepd_npz PUBLIC sweepd_measurements sweepd_zip)

add_library(sweepd_profiles STATIC
  profiles/accounting.cpp profiles/byte_window.cpp profiles/causes.cpp profiles/comparability.cpp profiles/explain.cpp
  profiles/focus.cpp profiles/folded.cpp profiles/impossible.cpp profiles/kineto.cpp profiles/loose_json.cpp profiles/nesting.cpp profiles/nsight.cpp
  profiles/overlap.cpp profiles/pairing.cpp profiles/periods.cpp profiles/profile.cpp profiles/profile_names.cpp
  profiles/profile_side.cpp profiles/stack_tree.cpp profiles/timeline.cpp)
target_link_libraries(sweepd_profiles PUBLIC sweepd_measurements PRIVATE SQLiteCpp ZLIB::ZLIB)
