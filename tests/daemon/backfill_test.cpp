#include "base/text.hpp"
#include "daemon/backfill/commit_choice.hpp"
#include "tests/support/testing.hpp"

namespace sweepd {

TEST(Backfill, StepsAreEvenlySpreadAndHaveBothEnds) {
  const Strings commits = split_words("a b c d e f g h i j");
  EXPECT_THAT(choose_commits(commits, 4), ElementsAre("a", "d", "g", "j"));
  EXPECT_THAT(choose_commits(commits, 1), ElementsAre("j"));
  EXPECT_EQ(choose_commits(commits, 99), commits);
  EXPECT_EQ(choose_commits(commits, std::nullopt), commits);
  EXPECT_THAT(error_of([&] { choose_commits(commits, 0); }), HasSubstr("1 or more"));
  EXPECT_THAT(error_of([] { choose_commits(Strings(1001), std::nullopt); }), HasSubstr("--steps"));
}

TEST(Backfill, ARangeHasTwoDots) {
  EXPECT_EQ(ends_of_range("v1.2..main"), (std::pair<std::string, std::string>("v1.2", "main")));
  EXPECT_EQ(ends_of_range("HEAD~9..").second, "HEAD");
  for (const char* range : {"main", "a...b", "..b", "a..b..c", "--all..b"})
    EXPECT_THAT(error_of([&] { ends_of_range(range); }), HasSubstr("takes a range"));
}

}  // namespace sweepd
