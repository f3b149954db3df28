#pragma once

#include <string>
#include <string_view>

namespace sweepd {

/// Walks the almost-JSON that PyTorch's profiler writes, without copying it. Names there may hold bare quotes
/// and backslashes, and a value may be missing or a bare word, so no JSON library reads it.
class LooseJson {
 public:
  explicit LooseJson(std::string_view text) : text_(text) {}

  /// The next character that is not space, or 0 at the end.
  char peek();
  bool take(char expected);
  /// The key of an object's next member, or false at its end.
  bool next_key(std::string_view& key);
  /// A member's value, with its escapes. An object or a list is passed over, and gives nothing.
  std::string_view value() { return value_at(0, Place::kMember); }
  /// The same for an event's name, whose end is told by the keys that an event has.
  std::string_view name() { return value_at(0, Place::kName); }

  [[nodiscard]] bool is_lost() const { return is_lost_; }
  [[nodiscard]] std::size_t position() const { return position_; }
  [[nodiscard]] bool is_at_end() const { return position_ >= text_.size(); }

 private:
  enum class Place { kMember, kName, kList };

  std::string_view value_at(int depth, Place place);
  std::string_view quoted(Place place);
  void skip_list(int depth);
  [[nodiscard]] bool closes(std::size_t quote, Place place, bool has_stray_quote) const;
  [[nodiscard]] std::size_t after_space(std::size_t from) const;
  [[nodiscard]] char at(std::size_t index) const { return index < text_.size() ? text_[index] : '\0'; }

  std::string_view text_;
  std::size_t position_ = 0;
  bool is_lost_ = false;
};

/// Undoes JSON's escapes, if they are all valid.
std::string unescaped(std::string_view text);

}  // namespace sweepd
