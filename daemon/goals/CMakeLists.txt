sweepd_folder(goals USES analysis queue
  MESSAGES messages.hpp
  SERVICE race_planner.cpp service.cpp
  WORKER worker.cpp)
