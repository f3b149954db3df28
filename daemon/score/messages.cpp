#include "daemon/score/messages.hpp"

#include "base/json.hpp"
#include "base/text.hpp"

namespace sweepd {

std::string scores_markdown(const RunOverview& run) {
  std::string text;
  for (const auto& [method, scores] : run.sections.get<ScoresSection>().scores) {
    for (const ScoreView& one : scores)
      text += "- " +
              markdown_text(formatted("{} of {}: {}", method, one.config,
                                      one.score ? formatted("{:.5g}", *one.score) : one.error.value_or(""))) +
              "\n";
  }
  return text;
}

}  // namespace sweepd
