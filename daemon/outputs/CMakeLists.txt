sweepd_folder(outputs USES api core
  SERVICE collecting.cpp publishing.cpp
  WORKER collect.cpp collect_answers.cpp output_masking.cpp publish.cpp read_files.cpp try_rules.cpp worker.cpp)
