target_sources(sweepd_messages PRIVATE comparison_text.cpp messages.hpp)
target_sources(sweepd PRIVATE adaptive_planner.cpp service.cpp)
target_sources(sweepd-worker PRIVATE rankings.cpp sides.cpp worker.cpp)
target_sources(sweepctl PRIVATE cli.cpp ranking_text.cpp)
