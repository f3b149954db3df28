#include "results/profiles/explanation_text.hpp"

#include <algorithm>
#include <cmath>

#include "base/format.hpp"
#include "base/names.hpp"
#include "base/table.hpp"
#include "base/text.hpp"
#include "base/units.hpp"

namespace sweepd {
namespace {

std::string time_text(double seconds) { return seconds == 0 ? "0" : format_quantity(seconds, "s"); }

std::string change_text(double seconds) {
  return (seconds < 0 ? "-" : seconds > 0 ? "+" : "") + time_text(std::abs(seconds));
}

std::string calls_text(const std::optional<double>& calls) {
  return formatted("{:g}", std::round(calls.value_or(0) * 10) / 10);
}

std::string idle_phrase(const Cause& cause) {
  if (cause.change() < 0) return "less time that the GPU is idle";
  return "time that the GPU is idle" +
         (cause.caller.empty() ? "" : formatted(", while the host spends longer in {}", cause.caller));
}

std::string what_happened(const Cause& cause) {
  switch (cause.why) {
    case Why::kSlower:
      return cause.kind == CauseKind::kCommunication ? "takes longer, perhaps in waiting for another rank"
                                                     : "takes longer";
    case Why::kFaster: return "takes less time";
    case Why::kMoreCalls:
    case Why::kFewerCalls:
      return formatted("has {} calls where it had {}", calls_text(cause.calls_after),
                       calls_text(cause.calls_before));
    case Why::kNew: return "is new in the profile";
    default: return "is gone";
  }
}

std::string phrase_of(const Cause& cause) {
  if (cause.kind == CauseKind::kIdle) return idle_phrase(cause);
  if (cause.why == Why::kReplaced) {
    return formatted("{}, which now runs {} in place of {}", cause.caller, cause.name, cause.replaces);
  }
  return formatted("{}{}, which {}", cause.name, cause.caller.empty() ? "" : " in " + cause.caller,
                   what_happened(cause));
}

Strings cause_cells(const Cause& cause) {
  auto why = std::string(name_of(cause.why));
  if (cause.why == Why::kReplaced) why = "replaced " + cause.replaces;
  if (cause.why == Why::kMoreCalls || cause.why == Why::kFewerCalls) {
    why += formatted(" ({} to {})", calls_text(cause.calls_before), calls_text(cause.calls_after));
  }
  return {one_line(cause.name, 70) + (cause.device ? formatted(" on device {}", *cause.device) : ""),
          std::string(name_of(cause.kind)),
          time_text(cause.before),
          time_text(cause.after),
          change_text(cause.change()),
          cause.share ? formatted("{:.0f}%", *cause.share * 100) : "",
          one_line(why, 70),
          one_line(cause.caller, 70)};
}

}  // namespace

std::string summary_of(const Explanation& explanation, bool is_plain) {
  const auto& causes = explanation.causes;
  const double change = explanation.after - explanation.before;
  const auto times = formatted("{} to {}", time_text(explanation.before), time_text(explanation.after));
  const auto amount =
      time_text(std::abs(change)) + (explanation.per == "profile" ? "" : " a " + explanation.per);
  const auto* const direction = change > 0 ? "lost" : "gained";
  const auto top =
      std::ranges::find_if(causes, [](const Cause& cause) { return cause.share.value_or(0) > 0; });
  if (top != causes.end()) {
    return formatted("{:.0f}% of the {} {} ({}) is {}.", top->share.value_or(0) * 100, amount, direction,
                     times, phrase_of(*top));
  }
  const bool is_unchanged = std::abs(change) <= (is_plain ? 0.005 : 0.05) * explanation.before;
  if (is_unchanged && !causes.empty()) {
    return formatted("The time of a {} is as it was ({}), though {} is in {}.", explanation.per, times,
                     change_text(causes.front().change()), phrase_of(causes.front()));
  }
  if (is_unchanged)
    return formatted("Nothing has changed beyond the noise ({} a {}).", times, explanation.per);
  return formatted("Nothing explains the {} {} ({}): no one cause stands out from the noise.", amount,
                   direction, times);
}

std::string explanation_text(const Explanation& explanation) {
  return one_line(explanation.summary, 1000) + "\n" + explanation_details(explanation);
}

std::string explanation_details(const Explanation& explanation) {
  std::string text;
  for (const auto& warning : explanation.warnings) text += "warning: " + one_line(warning, 1000) + "\n";
  if (!explanation.causes.empty()) {
    Table table({"CAUSE", "KIND", "BEFORE", "AFTER", "CHANGE", "SHARE", "WHY", "IN"});
    table.say_once({"IN"});
    for (const auto& cause : explanation.causes) table.add(cause_cells(cause));
    table.add({"all the rest", "", "", "", change_text(explanation.remainder), "", "", ""});
    text += "\n" + table.text();
  }
  if (!explanation.notes.empty()) text += "\n";
  for (const auto& note : explanation.notes) text += "note: " + one_line(note, 1000) + "\n";
  return text;
}

}  // namespace sweepd
