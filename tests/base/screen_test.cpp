#include "base/screen.hpp"

#include "base/table.hpp"
#include "base/text.hpp"
#include "tests/support/testing.hpp"

namespace sweepd {

TEST(Screen, ALineBreaksBetweenSentencesAndKeepsACommandWhole) {
  EXPECT_THAT(wrapped("It is slow. That is known.", 20, 2), ElementsAre("It is slow.", "  That is known."));
  EXPECT_THAT(wrapped("To see why, type 'sweepctl logs 7' now", 28, 2),
              ElementsAre("To see why, type", "  'sweepctl logs 7' now"));
}

TEST(Screen, ALongNameIsBrokenAndAPathIsNot) {
  EXPECT_THAT(wrapped("模型模型模型模型", 12, 0), ElementsAre("模型模型模型", "模型"));
  EXPECT_THAT(wrapped("It is in /a/very/long/path", 12, 2), ElementsAre("It is in", "  /a/very/long/path"));
}

TEST(Screen, PaintTakesNoRoom) {
  const Screen screen{.has_colour = true};
  Table table({"VERDICT", "X"});
  table.paint("VERDICT", [](std::string_view cell) { return cell == "bad" ? Tone::kBad : Tone::kNone; });
  table.add({"bad", "1"});
  EXPECT_EQ(table.text(screen), "VERDICT  X\n\x1b[1;31mbad\x1b[0m      1\n");
  EXPECT_EQ(table.text(Screen()), "VERDICT  X\nbad      1\n");
}

TEST(Table, SaysOnceWhatAllRowsShareAndEachNote) {
  Table table({"CONFIG", "CELL", "NAME"});
  table.say_once({"CONFIG", "CELL", "NAME"});
  table.add({"head", "", "a"}, {"noisy", "new"});
  table.add({"head", "", "b"}, {"noisy"});
  table.add({"head", "", "c"}, {"gone", "noisy", "new"});
  EXPECT_EQ(table.text(Screen()),
            "NAME  NOTE\na     [1]\nb     -\nc     [1,2]\n"
            "In every row: config head\nNote: noisy\n[1] new\n[2] gone\n");
}

TEST(Table, SaysASharedFolderOnceOnlyWhereRoomIsShort) {
  Table table({"NAME", "X"});
  table.say_once({"NAME"});
  table.add({"tests/benchmarks/test_parser.py::one", "1"});
  table.add({"tests/benchmarks/test_printer.py::two", "2"});
  EXPECT_THAT(table.text(Screen()), HasSubstr("tests/benchmarks/test_parser.py::one   1\n"));
  EXPECT_EQ(table.text({.columns = 36}),
            "NAME                  X\ntest_parser.py::one   1\ntest_printer.py::two  2\n"
            "Every name begins with\n  tests/benchmarks/\n");
}

TEST(Table, FitsAnyWidthAndLosesNothing) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 500; ++trial) {
    const std::size_t columns = 12 + random() % 130;
    Table table(Strings(1 + random() % 8, "H"));
    const std::size_t cells = split_words(table.text({.columns = 1000})).size();
    std::size_t letters = 0;
    for (std::size_t rows = 1 + random() % 5; rows > 0; --rows) {
      Strings row(cells);
      for (std::string& cell : row) {
        for (std::size_t words = 1 + random() % 3; words > 0; --words) {
          const std::size_t length = 1 + random() % (random() % 4 == 0 ? 150 : 8);
          cell += std::string(length, 'x') + " ";
          letters += length;
        }
      }
      table.add(row);
    }
    const std::string text = table.text({.columns = columns});
    for (const std::string& line : split(text, '\n')) ASSERT_LE(width_of(line), columns) << text;
    ASSERT_EQ(std::ranges::count(text, 'x'), letters) << text;
  }
}

}  // namespace sweepd
