target_sources(sweepd_cli PRIVATE actions_guard.hpp command_line.cpp output.cpp)
