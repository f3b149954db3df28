sweepd_folder(place USES bundle http run_cli
  MESSAGES messages.hpp
  RULES needed_runs.cpp relocation.cpp
  SERVICE entries.cpp events.hpp kept_runs.cpp ledgers.cpp service.cpp
  WORKER worker.cpp
  TRANSFER bucket_objects.cpp folder_objects.cpp objects.hpp place.cpp reading.cpp transfer.cpp writing.cpp
  CLIENT cli.cpp)
