#pragma once

#include "base/types.hpp"

namespace sweepd {

/// A CSV cell that a spreadsheet shows as text: one that would be a formula gets a leading apostrophe.
std::string csv_text(std::string_view text);

}  // namespace sweepd
