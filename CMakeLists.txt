cmake_minimum_required(VERSION 3.22)
project(sweepd VERSION 0.2.0 DESCRIPTION "Runs benchmark sweeps on a host that it owns" LANGUAGES CXX)

option(SWEEPD_TESTS "Build the unit tests" OFF)
option(SWEEPD_FUZZ "Build the libFuzzer targets" OFF)
option(SWEEPD_WERROR "Treat warnings as errors" OFF)
set(SWEEPD_SANITIZE "" CACHE STRING "Value for -fsanitize=")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_OPTIMIZE_DEPENDENCIES ON)  # So that static libraries compile side by side.
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

include(GNUInstallDirs)
find_package(fmt REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(spdlog REQUIRED)
find_package(SQLiteCpp REQUIRED)
find_package(CLI11 REQUIRED)
find_package(CURL 7.85 REQUIRED)
find_package(LibArchive REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(ZLIB REQUIRED)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(pugixml REQUIRED IMPORTED_TARGET pugixml)
pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)
pkg_check_modules(yaml REQUIRED IMPORTED_TARGET yaml-cpp)

find_path(SWEEPD_XXHASH_HEADER xxhash.h REQUIRED DOC "xxHash 0.8, whose header has all of it")

# conda-forge ships these two as headers alone.
find_path(SWEEPD_BOOST_HEADERS boost/asio/awaitable.hpp REQUIRED DOC "Boost 1.81 or 1.82")
add_library(Boost::headers INTERFACE IMPORTED)
target_include_directories(Boost::headers INTERFACE ${SWEEPD_BOOST_HEADERS})
pkg_check_modules(httplib QUIET IMPORTED_TARGET cpp-httplib)
if(NOT httplib_FOUND)
  find_path(SWEEPD_HTTPLIB_HEADER httplib.h REQUIRED)
  add_library(PkgConfig::httplib INTERFACE IMPORTED)
  target_include_directories(PkgConfig::httplib INTERFACE ${SWEEPD_HTTPLIB_HEADER})
endif()

include_directories(${PROJECT_SOURCE_DIR})
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers -ffunction-sections -fdata-sections
                    $<$<BOOL:${SWEEPD_WERROR}>:-Werror>)
# GCC 12 wrongly pairs Asio's coroutine allocator with the global operator delete, and in a unity build it
# takes coroutine frames for types in a header.
add_compile_options("$<$<CXX_COMPILER_ID:GNU>:-Wno-mismatched-new-delete;-Wno-subobject-linkage>")
add_link_options(LINKER:--as-needed LINKER:--gc-sections)
if(SWEEPD_SANITIZE)
  add_compile_options(-fsanitize=${SWEEPD_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${SWEEPD_SANITIZE})
endif()

# For programs that start once per task or per command: loading libstdc++ would double their cost.
function(sweepd_start_quickly target)
  if(NOT SWEEPD_SANITIZE)
    target_link_options(${target} PRIVATE -static-libstdc++ -static-libgcc)
  endif()
endfunction()

# Makes a file's bytes the string_view `name` in the header embedded/<file name>.hpp. A third argument
# stands in for the file's name.
function(sweepd_embed file name)
  cmake_path(GET file FILENAME header)
  if(ARGC GREATER 2)
    set(header ${ARGV2})
  endif()
  file(READ ${file} bytes HEX)
  string(LENGTH "${bytes}" digits)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/embedded/${header}.hpp @ONLY CONTENT
    "#pragma once\n#include <string_view>\ninline constexpr std::string_view @name@{\"@bytes@\", @digits@ / 2};\n")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
endfunction()
include_directories(SYSTEM ${PROJECT_BINARY_DIR}/generated)

include(cmake/build_time.cmake)
include(cmake/folders.cmake)
set(modules base sweeps results runners envmgr db daemon)
foreach(module IN LISTS modules)
  add_subdirectory(${module})
endforeach()
include(cmake/layers.cmake)
sweepd_check_layers(${modules})
# A unity build reads the headers seldom enough to gain nothing by it.
if(NOT CMAKE_UNITY_BUILD)
  sweepd_share_headers(${modules})
endif()
# Only what every byte of a job's output or every figure passes through has the build type's own -O2.
sweepd_optimise(-Og sweepd_spec sweepd_sweeps sweepd_runners sweepd_environment sweepd_envmgr
                sweepd_messages sweepd_rules sweepd_page sweepd_service sweepd_worker sweepd_transfer sweepd_client
                sweepd_dashboard sweepd_node sweepctl)
sweepd_optimise(-O1 sweepd_profiles sweepd_supervision)
add_subdirectory(systemd)
add_subdirectory(tests)
