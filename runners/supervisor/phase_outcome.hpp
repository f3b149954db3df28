#pragma once

#include "runners/step.hpp"

namespace sweepd {

struct PhaseOutcome {
  Ending ending = Ending::kSucceeded;
  std::string reason;
  std::optional<int> exit_code;
  std::optional<int> signal;
};

/// `status` is as waitpid() gives it.
PhaseOutcome outcome_of_status(int status, bool memory_was_short, const std::string& last_words);

}  // namespace sweepd
