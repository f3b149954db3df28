sweepd_folder(analysis USES api
  MESSAGES answers_text.cpp comparison_text.cpp messages.hpp
  WORKER answer_cases.cpp compared_answers.cpp compare_runs.cpp compared_run.cpp gate.cpp gate_text.cpp omissions.cpp past.cpp sides.cpp stored_line.cpp
    summary.cpp suspicions.cpp)
