sweepd_folder(compare USES analysis queue run_cli
  MESSAGES messages.hpp
  SERVICE adaptive_planner.cpp service.cpp
  WORKER rankings.cpp wrong_settings.cpp worker.cpp
  CLIENT cli.cpp gate_cli.cpp ranking_text.cpp)
