sweepd_embed(${CMAKE_CURRENT_SOURCE_DIR}/record.bash kRecordBash)

sweepd_folder(explain USES bisect
  MESSAGES messages.cpp
  RULES explanation_views.cpp
  SERVICE events.hpp profiling_run.cpp service.cpp subject.cpp
  TRANSFER worker.cpp
  CLIENT cli.cpp)
