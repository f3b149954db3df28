sweepd_folder(ab USES analysis intake queue run_cli
  MESSAGES messages.hpp
  SERVICE service.cpp
  WORKER ab_settings.cpp job_script.cpp worker.cpp
  CLIENT cli.cpp)
