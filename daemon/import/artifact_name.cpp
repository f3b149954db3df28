#include "daemon/import/artifact_name.hpp"

#include "base/text.hpp"

namespace sweepd {
namespace {

constexpr std::string_view kAttemptMark = "-runattempt";

std::size_t end_of_digits(std::string_view text, std::size_t start) {
  return std::min(text.find_first_not_of("0123456789", start), text.size());
}

}  // namespace

bool is_wanted_artifact(std::string_view name) {
  return name.starts_with("sccache-stats") || name.starts_with("test-jsons") ||
         name.starts_with("test-reports") || name.starts_with("usage-log") || name.starts_with("logs-");
}

std::optional<std::int64_t> attempt_of_artifact(std::string_view name) {
  if (!contains(name, kAttemptMark)) return std::nullopt;
  const std::size_t start = name.find(kAttemptMark) + kAttemptMark.size();
  return parse_integer(name.substr(start, end_of_digits(name, start) - start));
}

std::string without_attempt(std::string name) {
  while (attempt_of_artifact(name)) {
    const std::size_t start = name.find(kAttemptMark);
    name.erase(start, end_of_digits(name, start + kAttemptMark.size()) - start);
  }
  return name;
}

std::optional<ReportName> parse_report_name(const std::string& name) {
  constexpr std::string_view kStart = "test-reports-test-";
  const std::size_t underscore = name.rfind('_');
  if (!name.starts_with(kStart) || !name.ends_with(".zip") || underscore == std::string::npos)
    return std::nullopt;
  const auto job_id = parse_integer(name.substr(underscore + 1, name.size() - underscore - 5));
  const Strings parts = split(name.substr(kStart.size(), underscore - kStart.size()), '-');
  // The last pair that can be a shard and a count: the runner macos-13-2-xl holds one that cannot.
  for (auto at = std::ssize(parts) - 3; at >= 1 && job_id; --at) {
    const auto shard = parts.begin() + at;
    const std::int64_t number = parse_integer(shard[0]).value_or(0);
    if (number >= 1 && number <= parse_integer(shard[1]).value_or(0))
      return ReportName{join({parts.begin(), shard}, "-"), join({shard + 2, parts.end()}, "-"), *job_id};
  }
  return std::nullopt;
}

}  // namespace sweepd
