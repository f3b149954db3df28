sweepd_folder(protocol
  MESSAGES client.cpp hold.cpp layout.hpp message.hpp operations.cpp registry.hpp unix_socket.cpp wire.cpp
    worker_program.cpp)
