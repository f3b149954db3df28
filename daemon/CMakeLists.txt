# A folder is a feature, and a target is a process or a layer. Each folder's CMakeLists.txt says which of its
# files go where.

add_library(sweepd_protocol STATIC)
target_link_libraries(sweepd_protocol PUBLIC sweepd_spec)

# What all processes share of each feature: its messages, and the texts made from them.
add_library(sweepd_messages STATIC)
target_link_libraries(sweepd_messages PUBLIC sweepd_protocol sweepd_db sweepd_environment sweepd_runners)

# Decisions apart from their effects, for the daemon, its workers and its tests.
add_library(sweepd_rules STATIC)
target_link_libraries(sweepd_rules PUBLIC sweepd_messages)

add_library(sweepd_core STATIC)
target_link_libraries(sweepd_core PUBLIC sweepd_protocol sweepd_db sweepd_environment sweepd_runners Boost::headers
                      PRIVATE CLI11::CLI11 spdlog::spdlog)
# GCC 12 wrongly pairs Asio's coroutine allocator with the global operator delete, and in a unity build it
# takes coroutine frames for types in a header.
target_compile_options(sweepd_core PUBLIC $<$<CXX_COMPILER_ID:GNU>:-Wno-mismatched-new-delete -Wno-subobject-linkage>)

add_library(sweepd_run STATIC)
target_link_libraries(sweepd_run PUBLIC sweepd_core sweepd_rules)

add_library(sweepd_cli STATIC)
target_link_libraries(sweepd_cli PUBLIC sweepd_protocol PRIVATE CLI11::CLI11)

add_library(sweepd_page STATIC)
target_link_libraries(sweepd_page PUBLIC sweepd_base)

add_executable(sweepd programs/sweepd.cpp)
target_link_libraries(sweepd PRIVATE sweepd_run)

add_executable(sweepd-worker programs/worker.cpp)
target_link_libraries(sweepd-worker PRIVATE sweepd_rules sweepd_envmgr sweepd_page sweepd_statistics)

add_executable(sweepd-transfer programs/transfer.cpp)
target_link_libraries(sweepd-transfer PRIVATE sweepd_rules CURL::libcurl ZLIB::ZLIB LibArchive::LibArchive PkgConfig::pugixml)

add_executable(sweepd-dashboard programs/dashboard.cpp)
target_link_libraries(sweepd-dashboard PRIVATE sweepd_messages sweepd_page PkgConfig::httplib Threads::Threads)

add_executable(sweepd-node programs/node.cpp)
target_link_libraries(sweepd-node PRIVATE sweepd_messages)
sweepd_start_quickly(sweepd-node)

add_executable(sweepctl programs/sweepctl.cpp)
target_link_libraries(sweepctl PRIVATE sweepd_cli sweepd_messages sweepd_page)
sweepd_start_quickly(sweepctl)

# These mostly wait, and full optimisation of their coroutines and templates is much of a build's time.
foreach(target sweepd sweepd_run sweepd_core sweepd_cli sweepctl sweepd-dashboard sweepd-node)
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1>)
endforeach()

foreach(folder protocol core run cli http ab alerts bisect compare explain history host import report score slots slurm upload)
  add_subdirectory(${folder})
endforeach()
