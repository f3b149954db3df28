sweepd_folder(analysis USES api
  MESSAGES comparison_text.cpp messages.hpp
  WORKER compare_runs.cpp gate.cpp omissions.cpp past.cpp sides.cpp)
