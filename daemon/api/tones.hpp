#pragma once

#include "base/screen.hpp"

namespace sweepd {

/// Of a verdict or a state, by the first word of the text. That a task has succeeded says nothing of what it
/// found, so that has none.
Tone tone_of(std::string_view text);

}  // namespace sweepd
