sweepd_folder(analysis USES api
  MESSAGES comparison_text.cpp messages.hpp
  WORKER compare_runs.cpp gate.cpp gate_text.cpp omissions.cpp past.cpp sides.cpp summary.cpp)
