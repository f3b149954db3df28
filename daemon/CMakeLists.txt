# See cmake/folders.cmake for what folders and roles are.

# What all processes share: messages, and the texts that are made from them.
sweepd_role(MESSAGES sweepd_db sweepd_environment sweepd_runners)
# Decisions apart from their effects, for the daemon and its workers.
sweepd_role(RULES sweepd_messages)
sweepd_role(PAGE sweepd_base)
sweepd_role(SERVICE sweepd_rules Boost::headers CLI11::CLI11 spdlog::spdlog)
sweepd_role(WORKER sweepd_rules sweepd_page sweepd_envmgr sweepd_likeness)
sweepd_role(TRANSFER sweepd_rules sweepd_profiles sweepd_npz sweepd_likeness CURL::libcurl ZLIB::ZLIB PkgConfig::pugixml)
sweepd_role(CLIENT sweepd_messages sweepd_page sweepd_arrays CLI11::CLI11)
sweepd_role(DASHBOARD sweepd_messages sweepd_page PkgConfig::httplib Threads::Threads)
sweepd_role(NODE sweepd_messages)

foreach(folder protocol api core cli http intake outputs run queue execute run_cli analysis
               ab alerts answers backfill bisect bundle compare explain goals history host import place remote report score slots slurm upload)
  add_subdirectory(${folder})
endforeach()
sweepd_check_folders()

sweepd_program(sweepd SERVICE programs/sweepd.cpp)
sweepd_program(sweepd-worker WORKER programs/worker.cpp)
sweepd_program(sweepd-transfer TRANSFER programs/transfer.cpp)
sweepd_program(sweepctl CLIENT programs/sweepctl.cpp)
sweepd_program(sweepd-dashboard DASHBOARD programs/dashboard.cpp)
sweepd_program(sweepd-node NODE programs/node.cpp)
sweepd_start_quickly(sweepctl)
sweepd_start_quickly(sweepd-node)
