sweepd_folder(slurm USES execute run_cli
  MESSAGES batch.cpp messages.hpp
  RULES allocation_rules.cpp slurm_launcher.cpp slurm_text.cpp
  SERVICE allocations.cpp service.cpp slurm_executor.cpp
  WORKER worker.cpp
  NODE node.cpp
  CLIENT cli.cpp)
