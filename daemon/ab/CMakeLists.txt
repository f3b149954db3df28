target_sources(sweepd_messages PRIVATE messages.hpp)
target_sources(sweepd PRIVATE service.cpp)
target_sources(sweepd-worker PRIVATE ab_settings.cpp job_script.cpp worker.cpp)
target_sources(sweepctl PRIVATE cli.cpp)
