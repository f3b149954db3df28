#include "base/units.hpp"

#include "tests/support/testing.hpp"

namespace sweepd {

TEST(Units, ADurationNeedsAUnit) {
  EXPECT_EQ(parse_duration("1h 30m"), Seconds(5400));
  EXPECT_EQ(parse_duration("1.5 days"), Seconds(129'600));
  for (const char* text : {"", "30", "h", "-1s", "1x", "1e99s", "99999999999d"})
    EXPECT_EQ(parse_duration(text), std::nullopt) << text;
}

TEST(Units, ADurationReadsBackAsItIsShown) {
  std::mt19937 random(4);
  for (int trial = 0; trial < 1000; ++trial) {
    const Seconds duration(static_cast<double>(random() % 400'000'000) / 1000);
    ASSERT_NEAR(parse_duration(format_duration(duration)).value().count(), duration.count(), 1e-6);
  }
}

TEST(Units, SizesAreBinaryOrDecimalAsWritten) {
  EXPECT_EQ(parse_size("6GiB"), 6 * kGiB);
  EXPECT_EQ(parse_size("1.5 MB"), 1'500'000);
  EXPECT_EQ(parse_size("0"), 0);
  EXPECT_EQ(parse_size("1 MB extra"), std::nullopt);
}

TEST(Units, QuantitiesAreScaledForPeople) {
  EXPECT_EQ(format_quantity(0.0013149, "s"), "1.31 ms");
  EXPECT_EQ(format_quantity(0.00099999, "s"), "1.00 ms");
  EXPECT_EQ(format_quantity(1536, "B"), "1.50 KiB");
  EXPECT_EQ(format_quantity(-42.25, "dB"), "-42.2 dB");
}

}  // namespace sweepd
