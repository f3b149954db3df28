sweepd_folder(score USES analysis queue run_cli
  MESSAGES messages.cpp
  SERVICE events.hpp service.cpp
  WORKER score_files.cpp score_reference.cpp worker.cpp
  CLIENT cli.cpp)
