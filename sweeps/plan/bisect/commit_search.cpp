#include "sweeps/plan/bisect/commit_search.hpp"

#include <algorithm>

namespace sweepd {
namespace {

/// Whether the steps on a branch add up to the step at its merge.
bool accounts_for(const std::vector<Culprit>& inner, const Culprit& merge, double threshold) {
  double rest = merge.change;
  double variance = merge.error * merge.error;
  for (const Culprit& step : inner) {
    if (step.aspect != merge.aspect) continue;
    rest -= step.change;
    variance += step.error * step.error;
  }
  return !inner.empty() &&
         (merge.aspect == Aspect::kFailure || std::abs(rest) < threshold + 2 * std::sqrt(variance));
}

class CommitSearch {
 public:
  CommitSearch(const std::vector<Commit>& history, const Evidence& evidence) : evidence_(evidence) {
    for (const Commit& commit : history) parents_[commit.hash] = commit.parents;
  }

  /// `outer` has the commits of the lines that this one is a branch of.
  [[nodiscard]] Findings search(const Strings& line, std::set<std::string> outer, const SearchRules& rules,
                                const std::set<std::size_t>& only) const {
    Findings findings = search_line(line, evidence_, rules, only);
    if (findings.stage != Stage::kDone) return findings;
    // What a branch has merged from an outer line is found there.
    std::erase_if(findings.culprits, [&](const Culprit& culprit) {
      const Strings& parents = parents_.at(culprit.after);
      return parents.size() > 1 && outer.contains(parents.back());
    });
    outer.insert(line.begin(), line.end());
    for (const Culprit& culprit : std::exchange(findings.culprits, {}))
      look_inside(culprit, outer, rules.threshold, findings);
    return findings;
  }

 private:
  /// From where it left an outer line, or the range, to its tip.
  [[nodiscard]] Strings branch_line(const std::set<std::string>& outer, const std::string& tip) const {
    Strings line{tip};
    while (!outer.contains(line.back()) && !parents_.at(line.back()).empty())
      line.push_back(parents_.at(line.back()).front());
    std::reverse(line.begin(), line.end());
    return line;
  }

  /// Adds the culprit or, for a merge, those on its branches.
  void look_inside(Culprit culprit, const std::set<std::string>& outer, double threshold,
                   Findings& findings) const {
    const SearchRules rules{threshold, culprit.change > 0 ? Direction::kIncrease : Direction::kDecrease};
    std::vector<Culprit> inner;
    for (const std::string& tip : culprit.width == 1 ? parents_.at(culprit.after) : Strings()) {
      const Strings branch = branch_line(outer, tip);
      if (branch.size() < 2) continue;
      if (findings.stage == Stage::kDone) {
        const Findings found = search(branch, outer, rules, {culprit.test});
        findings.stage = found.stage;
        findings.next = found.next;
        append(inner, found.culprits);
      }
      if (findings.stage == Stage::kDone) continue;
      culprit.is_verified = false;
      culprit.width += branch.size() - 1;
    }
    for (Culprit& found : inner) found.merged_by = culprit.after;
    append(findings.culprits, accounts_for(inner, culprit, threshold) ? inner : std::vector{culprit});
  }

  const Evidence& evidence_;
  std::map<std::string, Strings> parents_;
};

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
  return CommitSearch(history, evidence).search(main_line(history, start, end), {}, rules, {});
}

}  // namespace sweepd
