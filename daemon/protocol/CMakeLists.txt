sweepd_folder(protocol
  MESSAGES client.cpp hold.cpp layout.hpp message.hpp operations.cpp unix_socket.cpp wire.cpp)
