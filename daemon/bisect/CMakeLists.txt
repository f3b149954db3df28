target_sources(sweepd_messages PRIVATE bisection_text.cpp messages.hpp)
target_sources(sweepd PRIVATE between_configs.cpp service.cpp)
target_sources(sweepd-worker PRIVATE advance.cpp bisection_result.cpp worker.cpp)
target_sources(sweepctl PRIVATE bisection_folder.cpp cli.cpp)
