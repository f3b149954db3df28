#pragma once

// A mix is the baseline with some of the changes. It is named by a digit for each change: "0100".

#include "sweeps/plan/bisect/line_search.hpp"

namespace sweepd {

/// A smallest set of `count` changes that gives most of the regression: the one culprit's `after`. Until
/// the search is done, that is the smallest mix known to give it.
Findings search_packages(std::size_t count, const Evidence& evidence, const SearchRules& rules);

}  // namespace sweepd
