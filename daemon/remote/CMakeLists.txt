sweepd_folder(remote USES ab backfill bisect explain host import place score
  MESSAGES messages.hpp
  WORKER sweep_needs.cpp
  CLIENT agent.cpp channel.cpp cli.cpp far_host.cpp fetching.cpp host_copy.cpp installing.cpp laptop_variables.cpp
    luggage.cpp packing.cpp
    repository_luggage.cpp sending.cpp sent_sweeps.cpp ssh.cpp)
