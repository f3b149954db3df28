sweepd_folder(ab USES analysis intake queue run_cli
  MESSAGES messages.hpp
  SERVICE service.cpp
  WORKER ab_settings.cpp callers_place.cpp callers_python.cpp command_files.cpp job_script.cpp shell_variables.cpp
    ways_in.cpp worker.cpp
  CLIENT cli.cpp)
