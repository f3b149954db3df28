#pragma once

#include <optional>
#include <string>
#include <utility>

#include "base/types.hpp"

namespace sweepd {

/// The two ends of "A..B". As in git, B may be left out for HEAD. Throws for anything else.
std::pair<std::string, std::string> ends_of_range(const std::string& range);

/// All, or `steps` of them evenly spread, with the last and then the first among them. Throws for too many.
Strings choose_commits(const Strings& commits, std::optional<std::int64_t> steps);

}  // namespace sweepd
