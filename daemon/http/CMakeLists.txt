target_sources(sweepd_messages PRIVATE outcome.hpp)
target_sources(sweepd_rules PRIVATE credentials.cpp)
target_sources(sweepd-transfer PRIVATE github_api.cpp http.cpp registry.cpp s3_client.cpp)
