#include "sweeps/bisect/commit_search.hpp"

#include <algorithm>

namespace sweepd {
namespace {

using Parents = std::map<std::string, Strings>;

Parents parents_in(const std::vector<Commit>& history) {
  Parents parents;
  for (const Commit& commit : history) parents[commit.hash] = commit.parents;
  return parents;
}

/// From where it left the outer line, or the range, to its tip.
Strings branch_line(const Parents& parents, const Strings& outer, const std::string& tip) {
  const std::set<std::string> known(outer.begin(), outer.end());
  Strings line{tip};
  while (!known.contains(line.back()) && !parents.at(line.back()).empty())
    line.push_back(parents.at(line.back()).front());
  std::reverse(line.begin(), line.end());
  return line;
}

Findings search_with_branches(const Parents& parents, const Strings& line, const Evidence& evidence,
                              const SearchRules& rules, const std::set<std::size_t>& only) {
  Findings findings = search_line(line, evidence, rules, only);
  if (findings.stage != Stage::kDone) return findings;
  std::vector<Culprit> culprits;
  for (const Culprit& culprit : findings.culprits) {
    std::vector<Culprit> inner;
    for (const std::string& tip : culprit.width == 1 ? parents.at(culprit.after) : Strings()) {
      const Strings branch = branch_line(parents, line, tip);
      if (branch.size() < 2 || findings.stage != Stage::kDone) continue;
      const Findings found = search_with_branches(
          parents, branch, evidence,
          {rules.threshold, culprit.change > 0 ? Direction::kIncrease : Direction::kDecrease},
          {culprit.test});
      std::tie(findings.stage, findings.next) = std::pair(found.stage, found.next);
      append(inner, found.culprits);
    }
    for (Culprit& found : inner) found.merged_by = culprit.after;
    // If its branch alone shows nothing, it is the merge that did it.
    append(culprits, inner.empty() ? std::vector{culprit} : inner);
  }
  findings.culprits = std::move(culprits);
  return findings;
}

}  // namespace

Strings main_line(const std::vector<Commit>& history, const std::string& start, const std::string& end) {
  // Parents come before their children.
  StringMap way_back{{start, ""}};
  for (const Commit& commit : history) {
    const auto parent = std::find_if(commit.parents.begin(), commit.parents.end(),
                                     [&](const std::string& hash) { return way_back.contains(hash); });
    if (parent != commit.parents.end()) way_back.emplace(commit.hash, *parent);
  }
  Strings line;
  for (std::string at = way_back.contains(end) ? end : ""; !at.empty(); at = way_back.at(at))
    line.push_back(at);
  std::reverse(line.begin(), line.end());
  return line;
}

Findings search_commits(const std::vector<Commit>& history, const std::string& start, const std::string& end,
                        const Evidence& evidence, const SearchRules& rules) {
  return search_with_branches(parents_in(history), main_line(history, start, end), evidence, rules, {});
}

}  // namespace sweepd
