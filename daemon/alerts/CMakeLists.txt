sweepd_folder(alerts USES bisect compare explain import
  MESSAGES alert_text.cpp messages.hpp
  RULES alert_view.cpp findings.cpp
  SERVICE events.hpp alert_keeper.cpp inquiries.cpp service.cpp
  WORKER judge.cpp
  CLIENT cli.cpp)
