#pragma once

#include "db/store.hpp"

namespace sweepd {

/// The runs that `history` and the dashboard draw: the latest of one line, with its past. That is `branch` if
/// it is given, and otherwise the main line, unless the sweep's work has moved to another. `ended` are the
/// sweep's runs, oldest first, as is the result. Throws if the branch has none.
std::vector<RunRow> runs_to_plot(Store& store, const std::vector<RunRow>& ended,
                                 const std::optional<std::string>& branch, std::size_t most);

}  // namespace sweepd
