sweepd_folder(execute USES queue
  RULES attempt_rules.cpp waiting_groups.cpp
  SERVICE attempts.cpp groups.cpp local_executor.cpp services.cpp task_draws.cpp task_runner.cpp)
