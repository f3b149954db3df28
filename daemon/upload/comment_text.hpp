#pragma once

#include "daemon/analysis/messages.hpp"
#include "daemon/api/views.hpp"

namespace sweepd {

/// Of an issue or a comment. GitHub takes 65,536 characters.
constexpr std::size_t kLongestGitHubText = 60'000;

/// Markdown for a pull request: the answer, what changed, and the rest folded. It fits in a comment.
std::string comment_text(const RunView& run, const ComparisonView& comparison);

}  // namespace sweepd
