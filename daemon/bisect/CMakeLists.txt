sweepd_folder(bisect USES compare intake
  MESSAGES bisection_text.cpp messages.hpp
  SERVICE between_configs.cpp service.cpp
  WORKER advance.cpp bisection_result.cpp worker.cpp
  CLIENT bisection_folder.cpp cli.cpp)
