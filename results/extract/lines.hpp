#pragma once

#include <functional>

#include "base/types.hpp"

namespace sweepd {

/// Without a terminal's escape sequences, and with a line end for each carriage return.
std::string plain_text(std::string_view text);

/// Some whole lines, and a quick way to look for words in them.
class Lines {
 public:
  explicit Lines(std::string_view text) : text_(text) {}
  [[nodiscard]] std::string_view text() const { return text_; }
  /// `word` is ASCII, and matches in either case.
  [[nodiscard]] std::size_t find(std::string_view word, std::size_t from = 0) const;
  /// The line that holds that position, without its end.
  [[nodiscard]] std::string_view line_at(std::size_t position) const;

 private:
  std::string_view text_;
};

/// Turns output that comes in any pieces into plain lines, in bounded memory.
class LineSplitter {
 public:
  /// A longer line is broken at a space.
  static constexpr Bytes kLongestLine = kMiB;

  explicit LineSplitter(std::function<void(const Lines&)> take) : take_(std::move(take)) {}
  void feed(std::string_view piece);
  void finish();

 private:
  void hand_over(std::string_view text);

  std::function<void(const Lines&)> take_;
  std::string held_;
};

}  // namespace sweepd
