target_sources(sweepd_messages PRIVATE messages.hpp)
target_sources(sweepd PRIVATE service.cpp)
target_sources(sweepd-worker PRIVATE history.cpp sweep_pages.cpp worker.cpp)
target_sources(sweepctl PRIVATE cli.cpp export_cli.cpp)
