sweepd_folder(alerts USES bisect compare explain import place
  MESSAGES alert_text.cpp messages.hpp
  RULES alert_events.cpp alert_view.cpp answer_alerts.cpp budget.cpp findings.cpp
  SERVICE events.hpp alert_keeper.cpp commit_order.cpp inquiries.cpp outcomes.cpp service.cpp
  WORKER judge.cpp
  CLIENT cli.cpp)
