#pragma once

#include "results/profiles/explanation.hpp"

namespace sweepd {

/// The answer in a sentence, from the times and the causes. `is_plain`: the whole change is beyond the noise.
std::string summary_of(const Explanation& explanation, bool is_plain);

/// For a terminal: the sentence, the warnings, a table of causes and the notes.
std::string explanation_text(const Explanation& explanation);
/// The same without its summary.
std::string explanation_details(const Explanation& explanation);

}  // namespace sweepd
