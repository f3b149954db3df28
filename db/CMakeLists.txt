add_library(sweepd_db STATIC
  alert_store.cpp allocation_store.cpp answer_store.cpp bisection_store.cpp database.cpp environment_store.cpp explanation_store.cpp launches.cpp
  ledger_store.cpp travel/copied_tables.cpp travel/run_receiver.cpp travel/run_sender.cpp
  machine_store.cpp measurement_store.cpp metric_choice.cpp migrations.cpp outbox.cpp run_store.cpp sample_reader.cpp tail_finder.cpp score_store.cpp
  settings_store.cpp step_store.cpp store.hpp summary_store.cpp tallies.cpp task_store.cpp)
target_link_libraries(sweepd_db PUBLIC sweepd_sweeps sweepd_results PRIVATE SQLiteCpp)
