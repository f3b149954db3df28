sweepd_folder(slots USES execute
  MESSAGES messages.hpp
  RULES slot_board.cpp
  SERVICE outages.hpp service.cpp slot_executor.cpp
  WORKER worker.cpp)
