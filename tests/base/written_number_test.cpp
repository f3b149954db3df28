#include "base/written_number.hpp"
#include "tests/support/testing.hpp"

namespace sweepd {
namespace {

using LoneComma = NumberReader::LoneComma;

}  // namespace

TEST(WrittenNumbers, EachRegionsAreReadRightly) {
  for (const char* text : {"1234567.5", "1,234,567.5", "1.234.567,5", "1 234 567,5", "1\u00a0234\u00a0567,5",
                           "1\u202f234\u202f567.5", "1'234'567.5", "1\u2019234\u2019567,5", "12,34,567.5",
                           "+1234567,5", "1_234_567.5"})
    EXPECT_EQ(NumberReader(LoneComma::kRefused).plain(text), "1234567.5") << text;
  const StringMap others{
      {"\u22122,5", "-2.5"}, {"1,234E-03", "1.234E-03"}, {"0,125", "0.125"}, {"1 234,567", "1234.567"},
      {"1.234", "1.234"},    {"1.234.567", "1234567"},   {".5", ".5"}};
  for (const auto& [text, plain] : others)
    EXPECT_EQ(NumberReader(LoneComma::kRefused).plain(text), plain) << text;
}

TEST(WrittenNumbers, WhatIsNoneIsNotMadeOne) {
  for (const char* text :
       {"", "-", ".", "1 2", "12 34,5", "1,2,3", "1.2.3", "1,23.5", "1 234.567,8", "12%", "1e", "e5", "fast"})
    EXPECT_EQ(NumberReader(LoneComma::kGrouping).plain(text), std::nullopt) << text;
}

TEST(WrittenNumbers, OneThatReadsTwoWaysIsRefusedOnceAnotherCastsDoubt) {
  const auto error_in = [](LoneComma lone_comma, const Strings& texts) {
    NumberReader reader(lone_comma);
    return error_of([&] {
      for (const std::string& text : texts) reader.plain(text);
      reader.finish();
    });
  };
  EXPECT_THAT(error_in(LoneComma::kRefused, {"1,234"}), HasSubstr("'1,234' reads two ways"));
  EXPECT_THAT(error_in(LoneComma::kGrouping, {"1,234", "0,5"}),
              HasSubstr("'1,234' reads two ways beside '0,5'"));
  EXPECT_THAT(error_in(LoneComma::kDecimal, {"2,345.5", "1,234"}),
              HasSubstr("'1,234' reads two ways beside '2,345.5'"));
  EXPECT_THAT(error_in(LoneComma::kDecimal, {"1.234", "7,5"}), HasSubstr("'1.234' reads two ways"));
  EXPECT_THAT(error_in(LoneComma::kDecimal, {"1.234", "987"}),
              HasSubstr("'1.234' reads two ways beside '987'"));
  EXPECT_EQ(error_in(LoneComma::kDecimal, {"1.234", "987", "0.5"}), "");
  EXPECT_EQ(error_in(LoneComma::kGrouping, {"1,234", "1.234", "5.5", "7"}), "");
}

}  // namespace sweepd
