#include "base/json.hpp"
#include "base/text.hpp"
#include "results/extract/extractor.hpp"
#include "tests/support/testing.hpp"

namespace sweepd {
namespace {

Strings extracted(const ExtractRule& rule, std::string_view text, std::size_t piece) {
  Strings found;
  Extractor extractor({"job", {rule}}, [&](const Json& record) {
    found.push_back(text_member(record, "benchmark") + "=" + text_member(record, "value"));
  });
  LineSplitter stream([&](const Lines& lines) { extractor.take(lines); });
  for (std::size_t at = 0; at < text.size(); at += piece) stream.feed(text.substr(at, piece));
  stream.finish();
  append(found, extractor.problems());
  return found;
}

}  // namespace

TEST(Extraction, NoCutOfTheStreamChangesWhatIsFound) {
  const ExtractRule rule{.regex = R"(^(?P<benchmark>\w+): (?P<value>[\d.,]+) ms$)", .skip = 1};
  const std::string text = "a: 9 ms\r\n\x1b[1;32ma:\x1b[0m 1,200.5 ms\rb: 9 ms\n\x1b]0;title\ab: 2 ms";
  for (std::size_t piece = 1; piece <= text.size(); ++piece)
    EXPECT_THAT(extracted(rule, text, piece), ElementsAre("a=1200.5", "b=2")) << piece;
}

TEST(Extraction, ARegionalNumberIsReadWholeOrRefused) {
  EXPECT_THAT(extracted({.regex = "took (.+) ms"}, "took 1 234,5 ms\ntook 2,5 ms\ntook 1.000,25 ms", 99),
              ElementsAre("job=1234.5", "job=2.5", "job=1000.25"));
  for (const char* number : {"12,5", "1 234,5", "1\u00a0234", "1'234.5", "1.234,5", "1 234"}) {
    const std::string line = formatted("time: {} ms", number);
    EXPECT_THAT(extracted({.regex = R"(([\d.]+) ms)"}, line, 99).back(),
                HasSubstr("only a part of the number"))
        << number;
    EXPECT_THAT(extracted({.regex = R"(time: ([\d.]+))"}, line, 99).back(),
                HasSubstr("only a part of the number"))
        << number;
  }
  EXPECT_THAT(extracted({.regex = R"(([\d.]+) ms)"}, "step 1 234.5 ms\n3,12.5 ms", 99),
              ElementsAre("job=234.5", "job=12.5"));
  EXPECT_THAT(extracted({.regex = R"(t=([\d.]+))"}, "t=12, next\nt=1.5,3\nt=7 10 more", 99),
              ElementsAre("job=12", "job=1.5", "job=7"));
}

TEST(Extraction, TheSearchForWordsHidesNoMatch) {
  std::mt19937 random(1);
  for (const char* regex : {"(?i)ab (1+)", "(?:ab|Ba)(1)", "a?b?(1)", "A[ab] ?(1)|b1$", "(?:aa){2}(1)"}) {
    const Pattern pattern(regex);
    for (int trial = 0; trial < 300; ++trial) {
      const std::string text = random_text(random, "aAbB1 \n", 60);
      std::size_t matches = 0;
      for (const std::string& line : split(text, '\n'))
        pattern.for_each_match(line, [&](const Pattern::Match& /*groups*/) { ++matches; });
      Strings found = extracted({.regex = regex}, text, 7);
      std::erase_if(found, [](const std::string& one) { return one.starts_with("extract: "); });
      ASSERT_EQ(found.size(), matches) << regex << " in " << text;
    }
  }
}

}  // namespace sweepd
