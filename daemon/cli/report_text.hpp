#pragma once

// A report's data, in words.

#include "base/types.hpp"

namespace sweepd {

/// The sentence or two that a report opens with.
std::string report_answer(const Json& data);
std::string report_markdown(const Json& data);

}  // namespace sweepd
