#include "daemon/backfill/commit_choice.hpp"

#include "base/error.hpp"
#include "base/text.hpp"

namespace sweepd {

std::pair<std::string, std::string> ends_of_range(const std::string& range) {
  const std::size_t dots = range.find("..");
  if (dots == std::string::npos || dots == 0 || contains(range, "...") || range.rfind("..") != dots ||
      range.starts_with('-') || contains(range, "..-"))
    fail(Fault::kInput, "--commits takes a range, as in v2.4..main, but is '{}'", one_line(range, 80));
  const std::string end = range.substr(dots + 2);
  return {range.substr(0, dots), end.empty() ? "HEAD" : end};
}

Strings choose_commits(const Strings& commits, std::optional<std::int64_t> steps) {
  constexpr std::size_t kMostRuns = 1000;
  if (steps && *steps < 1) fail(Fault::kInput, "--steps must be 1 or more");
  const std::size_t count = std::min(commits.size(), static_cast<std::size_t>(steps.value_or(INT64_MAX)));
  if (count > kMostRuns)
    fail(Fault::kInput, "{} commits are past the limit of {} runs; take some of them, as with --steps 50",
         count, kMostRuns);
  if (count == 1) return {commits.back()};
  Strings chosen;
  for (std::size_t step = 0; step < count; ++step)
    chosen.push_back(commits[(step * (commits.size() - 1) + (count - 1) / 2) / (count - 1)]);
  return chosen;
}

}  // namespace sweepd
