sweepd_folder(history USES alerts
  MESSAGES messages.hpp
  SERVICE service.cpp
  WORKER change_points.cpp commit_links.cpp history.cpp plotted_runs.cpp sweep_pages.cpp worker.cpp
  CLIENT cli.cpp export_cli.cpp)
