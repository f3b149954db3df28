sweepd_folder(analysis USES api
  MESSAGES answers_text.cpp comparison_text.cpp goal_text.cpp goal_views.hpp messages.hpp verdict_table.cpp
  WORKER answer_cases.cpp best_view.cpp compared_answers.cpp compare_runs.cpp compared_run.cpp gate.cpp gate_text.cpp goal_gate.cpp next_steps.cpp omissions.cpp past.cpp sides.cpp stored_goals.cpp stored_line.cpp
    summary.cpp suspicions.cpp)
