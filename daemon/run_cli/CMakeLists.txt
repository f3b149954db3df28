sweepd_folder(run_cli USES api cli
  CLIENT ci_report.cpp follow.cpp init.cpp presenter.hpp queue_commands.cpp read_commands.cpp results_csv.hpp
    run_table.cpp submitting.cpp)
