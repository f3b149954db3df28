sweepd_folder(http USES protocol
  MESSAGES outcome.hpp
  RULES credentials.cpp
  TRANSFER github_api.cpp http.cpp registry.cpp s3_client.cpp)
