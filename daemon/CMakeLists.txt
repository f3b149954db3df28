add_library(sweepd_protocol STATIC protocol.cpp unix_socket.cpp)
target_link_libraries(sweepd_protocol PUBLIC sweepd_base)

# What the daemon shares with its workers and its tests: values and decisions, no event loop.
add_library(sweepd_policy STATIC credentials.cpp run_secrets.cpp slurm/allocation_rules.cpp upload_rules.cpp verdicts.cpp worker/answering.cpp worker/messages.cpp)
target_link_libraries(sweepd_policy PUBLIC sweepd_db sweepd_envmgr sweepd_runners sweepd_protocol)

# Tables and Markdown, which the daemon also puts into issues.
add_library(sweepd_text STATIC cli/comparison_text.cpp cli/output.cpp cli/report_text.cpp)
target_link_libraries(sweepd_text PUBLIC sweepd_measurements)

add_executable(sweepd
  analysing.cpp attempts.cpp bisecting.cpp collecting.cpp courier.cpp daemon.cpp environments.cpp gate.cpp hooks.cpp importing.cpp issue_text.cpp loop.cpp machine.cpp main.cpp reporting.cpp run_context.cpp run_driver.cpp
  scheduler.cpp server.cpp slurm/allocations.cpp slurm/slurm_driver.cpp steps.cpp stream.cpp views.cpp workers.cpp
  commands/analysis_commands.cpp commands/commands.cpp commands/doctor_command.cpp commands/host_commands.cpp commands/import_command.cpp
  commands/queue_commands.cpp commands/read_commands.cpp commands/upload_commands.cpp)
target_link_libraries(sweepd PRIVATE sweepd_policy sweepd_text Boost::headers spdlog::spdlog PkgConfig::systemd)
# GCC 12 wrongly pairs Asio's coroutine allocator with the global operator delete, and in a unity build it
# takes coroutine frames for types in a header.
target_compile_options(sweepd PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-mismatched-new-delete -Wno-subobject-linkage>)

add_executable(sweepd-worker
  worker/bisect.cpp worker/bisection_result.cpp worker/collect.cpp worker/compare.cpp worker/env_shell.cpp worker/history.cpp worker/main.cpp worker/publish.cpp
  worker/read_sweep.cpp worker/score_files.cpp worker/score_reference.cpp worker/score_run.cpp worker/report_data.cpp worker/tally.cpp)
target_link_libraries(sweepd-worker PRIVATE sweepd_policy sweepd_report sweepd_statistics sweepd_text)

sweepd_embed(${PROJECT_SOURCE_DIR}/docs/clickhouse.sql kClickhouseSql)
add_executable(sweepd-transfer
  transfer/artifacts.cpp transfer/delivery.cpp transfer/gather.cpp transfer/github_api.cpp transfer/http.cpp
  transfer/main.cpp transfer/run_export.cpp transfer/s3_client.cpp transfer/target_clickhouse.cpp
  transfer/target_github_issue.cpp transfer/target_s3.cpp transfer/target_scribe.cpp transfer/target_v3.cpp transfer/v3_key.cpp)
target_link_libraries(sweepd-transfer PRIVATE sweepd_policy CURL::libcurl ZLIB::ZLIB PkgConfig::archive PkgConfig::pugixml)

add_library(sweepd_client STATIC cli/client.cpp)
target_link_libraries(sweepd_client PUBLIC sweepd_protocol)

add_executable(sweepd-dashboard dashboard/main.cpp)
target_link_libraries(sweepd-dashboard PRIVATE sweepd_client sweepd_report PkgConfig::httplib Threads::Threads)

add_executable(sweepctl
  cli/analysis_commands.cpp cli/bisection_folder.cpp cli/ci_report.cpp cli/follow.cpp cli/host_commands.cpp cli/init.cpp cli/machine_commands.cpp cli/main.cpp cli/queue_commands.cpp
  cli/read_commands.cpp cli/report_commands.cpp cli/run_table.cpp cli/uploading.cpp)
target_link_libraries(sweepctl PRIVATE sweepd_client sweepd_report sweepd_text sweepd_sweep_identity CLI11::CLI11)
sweepd_start_quickly(sweepctl)
