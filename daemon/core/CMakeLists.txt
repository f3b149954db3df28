target_sources(sweepd_core PRIVATE
  activity.cpp caches.cpp chores.cpp commands.cpp holds.cpp host.cpp log.cpp loop.cpp process.cpp server.cpp
  stream.cpp systemd.cpp turns.cpp workers.cpp)
target_sources(sweepd-worker PRIVATE worker.cpp)
target_sources(sweepd_core PRIVATE messages.hpp)
target_sources(sweepd-worker PRIVATE messages.hpp)
