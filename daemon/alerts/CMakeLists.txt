sweepd_folder(alerts USES bisect compare explain import
  MESSAGES alert_text.cpp messages.hpp
  RULES alert_events.cpp alert_view.cpp answer_alerts.cpp budget.cpp findings.cpp
  SERVICE events.hpp alert_keeper.cpp commit_order.cpp inquiries.cpp service.cpp
  WORKER judge.cpp
  CLIENT cli.cpp)
