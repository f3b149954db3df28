sweepd_folder(answers USES analysis queue
  MESSAGES messages.hpp
  SERVICE service.cpp
  WORKER judge_run.cpp probes.cpp worker.cpp
  TRANSFER transfer.cpp)
