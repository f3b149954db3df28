sweepd_folder(host USES intake queue run_cli
  MESSAGES messages.hpp
  SERVICE inspection_service.cpp upkeep_service.cpp
  WORKER env_shell.cpp worker.cpp
  CLIENT inspection_cli.cpp upkeep_cli.cpp)
