target_sources(sweepd_messages PRIVATE messages.hpp)
target_sources(sweepd_rules PRIVATE slot_board.cpp waiting_groups.cpp)
target_sources(sweepd PRIVATE outages.hpp service.cpp slot_executor.cpp)
target_sources(sweepd-worker PRIVATE worker.cpp)
