target_sources(sweepd_messages PRIVATE messages.cpp)
target_sources(sweepd PRIVATE service.cpp)
target_sources(sweepd-worker PRIVATE score_files.cpp score_reference.cpp worker.cpp)
target_sources(sweepctl PRIVATE cli.cpp)
