sweepd_folder(bundle USES queue
  MESSAGES messages.hpp
  SERVICE receiving.cpp service.cpp
  TRANSFER packed_parts.cpp worker.cpp)
