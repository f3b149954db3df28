#include "base/text.hpp"

#include "base/shell.hpp"
#include "base/subprocess.hpp"
#include "base/table.hpp"
#include "base/text_file.hpp"
#include "tests/support/testing.hpp"

namespace sweepd {

TEST(Table, LinesUpAccentsAndWideCharacters) {
  Table table({"name", "x"});
  table.add({"cafe\u0301", "1"});
  table.add({"模型", "2"});
  EXPECT_EQ(table.text(), "name  x\ncafe\u0301  1\n模型  2\n");
}

TEST(Text, NumbersInNamesSortAsNumbers) {
  Strings names{"b", "10-a", "2-a", "a10", "a9", "a", "a09"};
  std::sort(names.begin(), names.end(), natural_less);
  EXPECT_THAT(names, ElementsAre("2-a", "10-a", "a", "a09", "a9", "a10", "b"));
}

TEST(Text, NaturalOrderIsAStrictTotalOrder) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 20'000; ++trial) {
    const std::string a = random_text(random, "019a-", 4);
    const std::string b = random_text(random, "019a-", 4);
    const std::string c = random_text(random, "019a-", 4);
    ASSERT_EQ(natural_less(a, b) + natural_less(b, a) + (a == b), 1) << a << " " << b;
    ASSERT_FALSE(natural_less(a, b) && natural_less(b, c) && natural_less(c, a)) << a << " " << b << " " << c;
  }
}

TEST(Text, OnlyACloseWordIsSuggested) {
  EXPECT_EQ(nearest("Timeuot", {"jobs", "timeout"}), "timeout");
  EXPECT_EQ(nearest("colour", {"jobs", "timeout"}), std::nullopt);
}

TEST(Text, ALineForTheTerminalHasNoEscapesAndNoHalfCharacter) {
  EXPECT_EQ(one_line(" \x1b[31mred\x1b[0m\nnext\a "), "red next ");
  EXPECT_EQ(one_line("a\u202eb\u202c\u009bc"), "a b  c");
  EXPECT_EQ(one_line("aééé", 2), "aé...");
}

TEST(Text, Base64IsStandardAndRoundTrips) {
  EXPECT_EQ(to_base64("sweep"), "c3dlZXA=");
  std::mt19937 random(2);
  for (int trial = 0; trial < 500; ++trial) {
    const std::string data = random_text(random, {"\0\xff\x80z\n", 5}, 20);
    ASSERT_EQ(from_base64(to_base64(data)), data);
  }
}

TEST(Text, EveryWayOfSavingReadsAlike) {
  for (const std::string& saved :
       {std::string("\xEF\xBB\xBF\xC3\xA9\r\n"), std::string("\xFF\xFE\xE9\0\r\0\n\0", 8),
        std::string("\0\xE9\0\n", 4), std::string("\xE9\r")}) {
    EXPECT_EQ(decode_text(saved), "é\n");
  }
}

TEST(Shell, BashReadsAQuotedWordAsItWas) {
  std::mt19937 random(3);
  std::string script = "printf '%s|'";
  std::string expected;
  for (int trial = 0; trial < 300; ++trial) {
    const std::string word = random_text(random, "a '\"\\$`(\n!*", 8);
    script += " " + shell_quote(word);
    expected += word + "|";
  }
  Variables none;
  EXPECT_EQ(run_command({.argv = bash_command("", script, none, {}), .capture = true}).out, expected);
}

TEST(Shell, APreludeLeavesLineNumbersAlone) {
  for (const std::string comment : {"", " # https://me:hunter22@host", " # hunter2"}) {
    Command command{.capture = true};
    command.argv = bash_command("a=1\nb=2", "\necho $LINENO$b$__sweepd_script" + comment, command.variables,
                                secrets_in({{"A_TOKEN", "hunter2"}}));
    EXPECT_EQ(run_command(command).out, "22\n");
    EXPECT_FALSE(contains(join(command.argv, " "), "hunter2"));
  }
}

TEST(Shell, SplittingHonoursQuotes) {
  EXPECT_THAT(shell_split(R"( -f "a b"c\ d '' )"), ElementsAre("-f", "a bc d", ""));
}

}  // namespace sweepd
