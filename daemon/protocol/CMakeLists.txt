target_sources(sweepd_protocol PRIVATE
  client.cpp hold.cpp layout.hpp message.hpp operations.cpp unix_socket.cpp wire.cpp)
