if(SWEEPD_TESTS)
  find_package(GTest REQUIRED CONFIG)
  file(GLOB unit_sources CONFIGURE_DEPENDS */*_test.cpp)
  add_executable(unit_tests ${unit_sources})
  get_property(folders GLOBAL PROPERTY SWEEPD_FOLDERS)
  list(TRANSFORM folders PREPEND sweepd_)
  target_link_libraries(unit_tests PRIVATE ${folders} sweepd_supervision GTest::gmock_main)
  target_compile_definitions(unit_tests PRIVATE SWEEPD_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
  sweepd_optimise(-Og unit_tests)
  # A unity build reads these only once anyway.
  if(NOT CMAKE_UNITY_BUILD)
    target_precompile_headers(unit_tests PRIVATE <gmock/gmock.h> <nlohmann/json.hpp> <filesystem> <random>)
  endif()
  set_target_properties(unit_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

  find_package(SQLite3 REQUIRED)
  add_library(fault_shim MODULE support/fault_shim.cpp)
  target_link_libraries(fault_shim PRIVATE SQLite::SQLite3)
  set_target_properties(fault_shim PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

  # Programs that were built without a sanitizer load these.
  if(NOT SWEEPD_SANITIZE)
    foreach(library cuda nvml)
      add_library(${library} MODULE support/driver/cards.cpp support/driver/${library}.cpp)
      sweepd_optimise(-Og ${library})
      target_link_libraries(${library} PRIVATE nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
      set_target_properties(${library} PROPERTIES CXX_VISIBILITY_PRESET hidden
                                                  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    endforeach()
  endif()

  # Only scripts/bench runs these.
  add_custom_target(simulations)
  foreach(simulation answers bisection goals nights ranking statistics)
    add_executable(simulate_${simulation} EXCLUDE_FROM_ALL bench/simulate_${simulation}.cpp)
    add_dependencies(simulations simulate_${simulation})
    target_link_libraries(simulate_${simulation} PRIVATE sweepd_alerts sweepd_sweeps sweepd_likeness)
    set_target_properties(simulate_${simulation} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  endforeach()
endif()

# Without libFuzzer, each target only replays the files that it is given.
if(SWEEPD_FUZZ OR (SWEEPD_TESTS AND SWEEPD_SANITIZE))
  foreach(target answers profile protocol results sweep)
    add_executable(fuzz_${target} fuzz/${target}.cpp $<$<NOT:$<BOOL:${SWEEPD_FUZZ}>>:fuzz/replay.cpp>)
    target_link_libraries(fuzz_${target} PRIVATE sweepd_upload sweepd_envmgr sweepd_profiles sweepd_likeness sweepd_npz)
    target_link_options(fuzz_${target} PRIVATE $<$<BOOL:${SWEEPD_FUZZ}>:-fsanitize=fuzzer>)
  endforeach()
endif()
