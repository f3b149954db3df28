#include "daemon/explain/messages.hpp"

#include "base/text.hpp"

namespace sweepd {

std::string explanation_sentence(const ExplanationView& view) {
  const std::string subject = one_line(with_variant(view.benchmark, view.variant), 100);
  if (view.explanation) {
    return one_line(
        formatted("In the profiles of {}: {}{}", subject, view.explanation->summary,
                  view.reproduced == false ? " But the profiled launches do not show the regression." : ""),
        1200);
  }
  if (!has_ended(view.state)) return formatted("Run {} is to profile {}.", view.run, subject);
  return one_line(formatted("Run {} could not explain {}: {}.", view.run, subject,
                            view.reason.value_or(std::string(name_of(view.state)))),
                  1200);
}

}  // namespace sweepd
