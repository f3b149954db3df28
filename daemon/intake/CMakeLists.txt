sweepd_folder(intake USES api
  WORKER pin_sources.cpp read_sweep.cpp sweep_secrets.cpp worker.cpp)
