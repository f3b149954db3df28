if(SWEEPD_TESTS)
  find_package(GTest REQUIRED CONFIG)
  add_executable(unit_tests
    base/secrets_test.cpp base/text_test.cpp base/units_test.cpp db/store_test.cpp
    daemon/holds_test.cpp daemon/messages_test.cpp daemon/outbox_test.cpp daemon/recovery_test.cpp daemon/scheduling_test.cpp
    daemon/slots_test.cpp daemon/slurm_test.cpp daemon/verdicts_test.cpp
    envmgr/cache_test.cpp envmgr/pip_test.cpp results/extract_test.cpp results/levels_test.cpp results/ranking_test.cpp
    results/formats_test.cpp results/identity_test.cpp results/result_file_test.cpp
    results/early_verdicts_test.cpp results/statistics_test.cpp runners/gpu_test.cpp
    runners/machine_test.cpp runners/step_test.cpp sweeps/bisect_test.cpp sweeps/plan_test.cpp
    sweeps/sweep_file_test.cpp)
  get_property(folders GLOBAL PROPERTY SWEEPD_FOLDERS)
  list(TRANSFORM folders PREPEND sweepd_)
  target_link_libraries(unit_tests PRIVATE ${folders} sweepd_supervision GTest::gmock_main)
  target_compile_definitions(unit_tests PRIVATE SWEEPD_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
  # Optimising the assertions takes far longer than running them.
  target_compile_options(unit_tests PRIVATE -O0)
  set_target_properties(unit_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

  find_package(SQLite3 REQUIRED)
  add_library(fault_shim MODULE support/fault_shim.cpp)
  target_link_libraries(fault_shim PRIVATE SQLite::SQLite3)
  set_target_properties(fault_shim PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

  # Programs that were built without a sanitizer load these.
  if(NOT SWEEPD_SANITIZE)
    foreach(library cuda nvml)
      add_library(${library} MODULE support/driver/cards.cpp support/driver/${library}.cpp)
      target_link_libraries(${library} PRIVATE nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
      set_target_properties(${library} PROPERTIES CXX_VISIBILITY_PRESET hidden
                                                  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    endforeach()
  endif()

  foreach(simulation bisection nights ranking statistics)
    add_executable(simulate_${simulation} bench/simulate_${simulation}.cpp)
    target_link_libraries(simulate_${simulation} PRIVATE sweepd_sweeps sweepd_statistics sweepd_trend)
    set_target_properties(simulate_${simulation} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  endforeach()
endif()

# Without libFuzzer, each target only replays the files that it is given.
if(SWEEPD_FUZZ OR (SWEEPD_TESTS AND SWEEPD_SANITIZE))
  foreach(target profile protocol results sweep)
    add_executable(fuzz_${target} fuzz/${target}.cpp $<$<NOT:$<BOOL:${SWEEPD_FUZZ}>>:fuzz/replay.cpp>)
    target_link_libraries(fuzz_${target} PRIVATE sweepd_upload sweepd_envmgr sweepd_profiles)
    target_link_options(fuzz_${target} PRIVATE $<$<BOOL:${SWEEPD_FUZZ}>:-fsanitize=fuzzer>)
  endforeach()
endif()
