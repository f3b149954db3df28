#include "daemon/upload/notice_text.hpp"

#include "base/identity.hpp"
#include "base/text.hpp"
#include "daemon/alerts/alert_text.hpp"

namespace sweepd {
namespace {

/// Slack takes "<!channel>" for a mention, and Mattermost "@channel" too, and Markdown's links. A space of no
/// width keeps those apart, and shows nothing.
std::string chat_text(const Strings& lines) {
  std::string text;
  for (const std::string& line : lines) text += (text.empty() ? "" : "\n") + one_line(line, 1200);
  for (const auto& [mark, plain] : {std::pair("&", "&amp;"), std::pair("<", "&lt;"), std::pair(">", "&gt;"),
                                    std::pair("@", "@\u200b"), std::pair("](", "]\u200b(")})
    text = replace_all(text, mark, plain);
  return text;
}

std::string culprit_line(const AlertView& alert) {
  if (!alert.culprit.is_null()) return formatted("The culprit is {}.", shown_culprit(alert));
  if (!is_open(alert.state)) return "";
  Strings changes;
  if (alert.last_good_commit && alert.bad_commit && alert.last_good_commit != alert.bad_commit)
    changes.push_back(formatted("the commits {}..{}", alert.last_good_commit->substr(0, 12),
                                alert.bad_commit->substr(0, 12)));
  if (!alert.build_changes.empty()) changes.push_back(describe(alert.build_changes));
  if (!changes.empty()) return formatted("New since the last good run: {}.", join(changes, "; "));
  return alert.bad_commit && alert.last_good_commit
             ? formatted("The commit is {} on both sides.", alert.bad_commit->substr(0, 12))
             : "";
}

std::string advice(const AlertView& alert, const std::string& host) {
  if (alert.state == AlertState::kNotReproduced && !alert.is_of_answers())
    return formatted("Look at {}. The new level stands, and fails no gate.", host);
  if (!is_open(alert.state)) return "There is nothing more to do.";
  return formatted("Mend it, or accept it with '{}'{}.", ack_command(alert),
                   alert.history ? "" : " on " + host);
}

}  // namespace

std::string notice_of(AlertEvent event, const AlertView& alert, const std::string& host) {
  Strings lines{formatted("{}{}{}: {}", alert.sweep, alert.branch ? " on " + *alert.branch : "",
                          alert.kind ? " (" + *alert.kind + ")" : "", alert_sentence(alert))};
  if (!alert.news.empty()) lines.push_back(alert.news.back());
  if (alert.state != AlertState::kNotReproduced) lines.push_back(culprit_line(alert));
  if (is_open(alert.state) && !alert.host_changes.empty())
    lines.push_back("The host changed too: " + describe(alert.host_changes) + ".");
  lines.push_back(advice(alert, host));
  std::erase(lines, "");
  return dump_json({{"id", random_token()}, {"event", event}, {"text", chat_text(lines)}, {"alert", alert}});
}

std::string notice_of_failure(const RunRow& run, const std::string& failure, const std::string& host) {
  const Strings lines{
      formatted("{}: run {} failed{}", run.sweep, run.id, failure.empty() ? "." : ": " + failure),
      formatted(
          "On {1}, 'sweepctl logs {0}' has its output, and 'sweepctl retry {0}' runs what failed again.",
          run.id, host)};
  return dump_json({{"id", random_token()},
                    {"event", "run-failed"},
                    {"text", chat_text(lines)},
                    {"alert", nullptr},
                    {"run", run.id}});
}

}  // namespace sweepd
