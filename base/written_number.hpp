#pragma once

#include <optional>

#include "base/types.hpp"

namespace sweepd {

/// Reads the numbers of one file or one pattern, as any region writes them: `1,234.5`, `1.234,5`, `1 234,5`,
/// `1'234.5` or `1,23,456.5`.
class NumberReader {
 public:
  /// What the comma of `1,234` is.
  enum class LoneComma { kDecimal, kGrouping, kRefused };

  explicit NumberReader(LoneComma lone_comma) : lone_comma_(lone_comma) {}

  /// The text as parse_number() takes it, or nothing if it is no number. Throws an input error once a number
  /// such as `1.234` has been taken one way, and another shows that it may have been meant the other way.
  std::optional<std::string> plain(std::string_view text);

  /// After the last. Where the comma is the decimal mark, it throws if `1.234` stood beside whole numbers
  /// only.
  void finish() const;

 private:
  /// Of the numbers that have one kind of decimal mark.
  struct Style {
    std::string example;
    std::string doubtful;     ///< The first that could be of the other kind too.
    bool is_certain = false;  ///< One could not.
  };

  void note(Style& own, const Style& other, std::string_view text, bool is_doubtful);

  LoneComma lone_comma_;
  Style points_;
  Style commas_;
  std::string whole_;  ///< The first number below 1000 without a mark.
};

}  // namespace sweepd
