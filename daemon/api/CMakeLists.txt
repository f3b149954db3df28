sweepd_folder(api USES protocol
  MESSAGES gpu_hold.hpp messages.hpp run_summary.cpp tones.cpp views.hpp worker_messages.cpp
  RULES run_secrets.cpp)
