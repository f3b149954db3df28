sweepd_folder(cli USES protocol
  CLIENT actions_guard.hpp command_line.cpp output.cpp)
