sweepd_folder(core USES protocol
  MESSAGES messages.hpp
  SERVICE activity.cpp caches.cpp chores.cpp commands.cpp events.hpp holds.cpp host.cpp log.cpp loop.cpp many_tasks.cpp
    process.cpp server.cpp stream.cpp supervisors.cpp systemd.cpp turns.cpp workers.cpp
  WORKER worker.cpp)
