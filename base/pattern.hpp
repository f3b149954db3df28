#pragma once

#include <functional>
#include <memory>

#include "base/types.hpp"

namespace re2 {
class RE2;
}

namespace sweepd {

/// A user's regular expression. RE2 runs it, in time linear in the text.
class Pattern {
 public:
  /// Throws an input error that says what is wrong with it.
  explicit Pattern(const std::string& text);
  Pattern(Pattern&& other) noexcept;
  ~Pattern();

  /// In their order; empty for a group with no name.
  [[nodiscard]] const Strings& groups() const { return groups_; }
  /// Every match holds one of these, in ASCII's lower case. Empty if there are no such few words.
  /// Where there is a choice, it is for long words, or else for those with punctuation.
  [[nodiscard]] Strings needed_words(bool prefers_long) const;
  [[nodiscard]] bool is_in(std::string_view line) const;
  /// The whole of a match, and then each group. They are parts of the line.
  using Match = std::vector<std::string_view>;
  void for_each_match(std::string_view line, const std::function<void(const Match&)>& visit) const;

 private:
  std::unique_ptr<re2::RE2> compiled_;
  Strings groups_;
};

}  // namespace sweepd
