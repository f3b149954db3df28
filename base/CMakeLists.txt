add_library(sweepd_base STATIC
  clock.cpp cpu_list.cpp error.cpp error_line.cpp fd.cpp files.cpp format.cpp hash.cpp identity.cpp json.cpp kernel.hpp mounts.cpp process_handle.cpp
  names.hpp secrets/json_keys.cpp secrets/masker.cpp secrets/names.cpp secrets/secrets.cpp secrets/shapes.cpp secrets/vault.cpp
  screen.cpp shell.cpp subprocess.cpp table.cpp text.cpp text_file.cpp types.hpp units.cpp written_number.cpp)
# Objects of their own, so that only the programs that hash load libcrypto, and none needs libfmt.
set_source_files_properties(format.cpp hash.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(sweepd_base SYSTEM PUBLIC $<TARGET_PROPERTY:fmt::fmt,INTERFACE_INCLUDE_DIRECTORIES>)
target_compile_definitions(sweepd_base PUBLIC SWEEPD_VERSION="${PROJECT_VERSION}")
target_link_libraries(sweepd_base PUBLIC nlohmann_json::nlohmann_json Threads::Threads PRIVATE Boost::headers OpenSSL::Crypto)

# Each supervisor has RE2, and loading it would add to every task. From release 11 on it needs Abseil's many libraries.
add_library(sweepd_pattern STATIC pattern.cpp)
find_library(SWEEPD_STATIC_RE2 libre2.a)
if(SWEEPD_STATIC_RE2 AND re2_VERSION VERSION_LESS 11)
  target_link_libraries(sweepd_pattern PUBLIC sweepd_base ${SWEEPD_STATIC_RE2})
else()
  target_link_libraries(sweepd_pattern PUBLIC sweepd_base PkgConfig::re2)
endif()

# libarchive is slow to load, so only sweepd-transfer has it.
add_library(sweepd_zip STATIC zip_reader.cpp)
target_link_libraries(sweepd_zip PUBLIC sweepd_base PRIVATE LibArchive::LibArchive)
