sweepd_folder(execute USES queue
  RULES attempt_rules.cpp goal_rules.cpp waiting_groups.cpp
  SERVICE attempt_outcome.cpp attempts.cpp groups.cpp local_executor.cpp probes.cpp services.cpp task_draws.cpp task_runner.cpp)
