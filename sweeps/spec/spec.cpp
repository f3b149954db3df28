#include "sweeps/spec/spec.hpp"

#include "base/format.hpp"
#include "base/identity.hpp"
#include "base/text.hpp"
#include "base/units.hpp"

namespace sweepd {

std::uint64_t new_seed() { return random_number() >> 12; }

std::string line_of_branch(const std::string& branch) {
  return is_one_of(branch, {"main", "master"}) ? "" : branch;
}

bool RunSpec::names_its_branch() const {
  return !origin.branch.empty() && recipe.has_source() &&
         !is_one_of(recipe.checkouts.front().ref, {"", "HEAD"});
}

std::optional<std::string> RunSpec::line() const {
  const bool has_uncommitted_work =
      (recipe.has_source() && recipe.checkouts.front().ref == kWorktree) ||
      std::any_of(configs.begin(), configs.end(), [](const Config& one) { return one.ref == kWorktree; });
  if (!purpose.traits().may_set_level || origin.is_adjusted || origin.is_pull_request() ||
      has_uncommitted_work)
    return std::nullopt;
  std::string name = origin.branch;
  if (!names_its_branch() && !origin.ci.branch.empty())
    name = replace_all(origin.ci.branch, "refs/heads/", "");
  return line_of_branch(name);
}

std::string overdue_reason(const RunSpec& spec) {
  return formatted("the run's timeout of {} passed", format_duration(spec.timeout));
}

}  // namespace sweepd
