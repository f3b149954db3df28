sweepd_embed(${CMAKE_CURRENT_SOURCE_DIR}/record.bash kRecordBash)

target_sources(sweepd_messages PRIVATE messages.cpp)
target_sources(sweepd_rules PRIVATE explanation_views.cpp)
target_sources(sweepd PRIVATE profiling_run.cpp service.cpp subject.cpp)
target_sources(sweepd-transfer PRIVATE worker.cpp)
target_link_libraries(sweepd-transfer PRIVATE sweepd_profiles)
target_sources(sweepctl PRIVATE cli.cpp)
