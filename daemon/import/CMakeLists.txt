sweepd_folder(import USES bundle http queue run_cli
  MESSAGES messages.hpp
  RULES artifact_name.cpp imported_plan.cpp published_folder.cpp
  SERVICE events.hpp importing.cpp service.cpp
  TRANSFER artifacts.cpp bucket_artifacts.cpp gather.cpp worker.cpp
  CLIENT cli.cpp)
