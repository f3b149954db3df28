#include "daemon/analysis/comparison_text.hpp"
#include "daemon/analysis/verdict_table.hpp"
#include "daemon/history/commit_links.hpp"
#include "daemon/report/problems.hpp"
#include "tests/support/testing.hpp"

namespace sweepd {
namespace {

/// Its rows are named after their places.
ComparisonView comparison_with(const std::vector<std::pair<Verdict, int>>& counts) {
  ComparisonView view;
  for (const auto& [verdict, count] : counts) {
    view.counts[std::string(name_of(verdict))] = static_cast<std::size_t>(count);
    for (int at = 0; at < count; ++at) {
      ComparisonRow row;
      row.benchmark = std::to_string(view.comparisons.size());
      row.verdict = verdict;
      view.comparisons.push_back(row);
    }
  }
  return view;
}

Strings names_shown(const ComparisonView& view, bool all = false) {
  Strings names;
  for (const ComparisonRow& row : rows_to_show(view.comparisons, view.gate, all))
    names.push_back(row.benchmark);
  return names;
}

}  // namespace

TEST(VerdictTable, WhatChangedComesFirstAndTheRestIsCounted) {
  const ComparisonView view =
      comparison_with({{Verdict::kRegressed, 1}, {Verdict::kUnchanged, 50}, {Verdict::kImproved, 2}});
  EXPECT_THAT(names_shown(view), ElementsAre("0", "52", "51"));
  EXPECT_THAT(comparison_table(view, false), HasSubstr("The rest: 50 unchanged."));
  EXPECT_EQ(names_shown(view, true).size(), 53);
  EXPECT_THAT(comparison_table(comparison_with({{Verdict::kRegressed, 2000}}), false),
              HasSubstr("The rest: 1980 regressed."));
}

TEST(VerdictTable, TheRowThatKeepsTheGateUndecidedIsShown) {
  ComparisonView view = comparison_with({{Verdict::kInconclusive, 50}});
  view.gate.unjudged.emplace_back().benchmark = "41";
  EXPECT_THAT(names_shown(view), ElementsAre("41"));
}

TEST(CommitLinks, LeadToTheForgeAndHoldNoLogin) {
  for (const char* source : {"https://forge.example/a/b.git", "https://me:token@forge.example/a/b/",
                             "git@forge.example:a/b.git", "ssh://git@forge.example:2222/a/b.git"})
    EXPECT_EQ(commit_link_prefix(source, {}), "https://forge.example/a/b/commit/") << source;
  for (const char* source : {"", "/srv/git/b", "../b", "file:///srv/b", "box:b", "me@box.example:/srv/b",
                             "javascript://a.b/%0aalert(1)", "https://forge.example/a\"b"})
    EXPECT_EQ(commit_link_prefix(source, {}), std::nullopt) << source;
  for (const char* job : {"https://forge.example/a/b/actions/runs/7", "https://forge.example/a/b/-/jobs/7"})
    EXPECT_EQ(commit_link_prefix("/checkout", {.url = job}), "https://forge.example/a/b/commit/") << job;
}

TEST(ProblemList, FailuresThatDifferOnlyInLongNumbersAreOne) {
  ProblemList list;
  int logs_read = 0;
  for (const char* reason : {"exit 1: pid 4711 died", "exit 1: pid 4798 died", "exit 2: pid 4800 died"})
    list.add({"task", TaskState::kFailed, reason}, [&] { return std::to_string(++logs_read); });
  ASSERT_EQ(list.problems.size(), 2);
  EXPECT_EQ(list.problems.front().count, 2);
  EXPECT_EQ(logs_read, 2);
}

}  // namespace sweepd
