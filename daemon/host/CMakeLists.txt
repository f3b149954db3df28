target_sources(sweepd_messages PRIVATE messages.hpp)
target_sources(sweepd PRIVATE inspection_service.cpp upkeep_service.cpp)
target_sources(sweepd-worker PRIVATE env_shell.cpp worker.cpp)
target_sources(sweepctl PRIVATE inspection_cli.cpp upkeep_cli.cpp)
