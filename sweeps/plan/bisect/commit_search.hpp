#pragma once

#include "sweeps/plan/bisect/line_search.hpp"
#include "sweeps/spec/commit.hpp"

namespace sweepd {

/// Along the first parents from `start` to `end`, and then into the branch of any merge that is a culprit.
Findings search_commits(const std::vector<Commit>& history, const std::string& start, const std::string& end,
                        const Evidence& evidence, const SearchRules& rules);

/// Oldest first. Where a first parent does not descend from `start`, another is followed.
Strings main_line(const std::vector<Commit>& history, const std::string& start, const std::string& end);

}  // namespace sweepd
