# What keeps builds short. CONTRIBUTING.md has the figures.

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # ccache then caches what uses a precompiled header, and does not run the preprocessor a second time.
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_SLOPPINESS=pch_defines,time_macros CCACHE_DEPEND=1 ${CCACHE})
endif()

# Linking is most of the time after an edit, so a debug build takes a quick linker if there is one.
if(CMAKE_BUILD_TYPE STREQUAL Debug)
  include(CheckLinkerFlag)
  foreach(linker mold lld gold)
    check_linker_flag(CXX -fuse-ld=${linker} SWEEPD_HAS_${linker})
    if(SWEEPD_HAS_${linker})
      add_link_options(-fuse-ld=${linker})
      break()
    endif()
  endforeach()
endif()

# sweepd_optimise(FLAG TARGET...): for code that mostly waits. -Og halves its time to compile, against -O2.
function(sweepd_optimise flag)
  foreach(target IN LISTS ARGN)
    get_target_property(type ${target} TYPE)
    if(NOT type STREQUAL INTERFACE_LIBRARY)
      target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:${flag}>)
    endif()
  endforeach()
endfunction()

# sweepd_share_headers(FOLDER...): has the libraries and programs of those folders, and of the folders within them,
# use one precompiled header. Each file still includes what it uses, which scripts/lint checks by doing without.
function(sweepd_share_headers)
  if(NOT TARGET sweepd_headers)
    file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/headers.cpp CONTENT "")
    add_library(sweepd_headers OBJECT ${PROJECT_BINARY_DIR}/generated/headers.cpp)
    set_target_properties(sweepd_headers PROPERTIES UNITY_BUILD OFF EXPORT_COMPILE_COMMANDS OFF)
    target_link_libraries(sweepd_headers PRIVATE nlohmann_json::nlohmann_json Threads::Threads)
    target_precompile_headers(sweepd_headers PRIVATE
      <algorithm> <chrono> <cmath> <deque> <filesystem> <functional> <list> <map> <memory> <numeric> <optional> <random>
      <set> <span> <string> <thread> <unordered_map> <variant> <vector> <nlohmann/json.hpp>)
  endif()
  foreach(folder IN LISTS ARGN)
    get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
    foreach(target IN LISTS targets)
      get_target_property(type ${target} TYPE)
      if(type MATCHES "STATIC_LIBRARY|EXECUTABLE")
        target_precompile_headers(${target} REUSE_FROM sweepd_headers)
      endif()
    endforeach()
    get_directory_property(within DIRECTORY ${folder} SUBDIRECTORIES)
    sweepd_share_headers(${within})
  endforeach()
endfunction()
