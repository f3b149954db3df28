sweepd_folder(backfill USES history intake
  MESSAGES messages.hpp
  RULES commit_choice.cpp
  SERVICE service.cpp
  WORKER worker.cpp
  CLIENT cli.cpp)
