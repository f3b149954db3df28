#include "results/profiles/loose_json.hpp"

#include "base/json.hpp"
#include "base/text.hpp"

namespace sweepd {

std::size_t LooseJson::after_space(std::size_t from) const {
  while (from < text_.size() && is_space(text_[from])) ++from;
  return from;
}

char LooseJson::peek() {
  position_ = after_space(position_);
  return at(position_);
}

bool LooseJson::take(char expected) {
  if (peek() != expected) return false;
  ++position_;
  return true;
}

bool LooseJson::next_key(std::string_view& key) {
  while (take(',')) {
  }
  if (is_lost_ || take('}')) return false;
  is_lost_ = true;
  if (!take('"')) return false;
  const auto start = position_;
  position_ = std::min(text_.find('"', start), text_.size());
  key = text_.substr(start, position_ - start);
  is_lost_ = !take('"') || !take(':');
  return !is_lost_;
}

// NOLINTNEXTLINE(misc-no-recursion): the depth is bounded.
std::string_view LooseJson::value_at(int depth, Place place) {
  if (depth > kMaxJsonDepth) {
    is_lost_ = true;
  } else if (take('"')) {
    return quoted(place);
  } else if (take('{')) {
    for (std::string_view key; next_key(key);) value_at(depth + 1, Place::kMember);
  } else if (take('[')) {
    skip_list(depth + 1);
  } else {
    const auto start = position_;
    const auto ends_word = [](char c) { return c == ',' || c == '}' || c == ']' || c == '"'; };
    while (!is_at_end() && !ends_word(text_[position_])) ++position_;
    return trim(text_.substr(start, position_ - start));
  }
  return {};
}

// NOLINTNEXTLINE(misc-no-recursion): the depth is bounded.
void LooseJson::skip_list(int depth) {
  while (!is_lost_ && !take(']')) {
    value_at(depth, Place::kList);
    if (!take(',') && peek() != ']') is_lost_ = true;
  }
}

std::string_view LooseJson::quoted(Place place) {
  const auto start = position_;
  bool has_stray_quote = false;
  for (auto quote = text_.find('"', start); quote != std::string_view::npos;
       quote = text_.find('"', quote + 1)) {
    if (closes(quote, place, has_stray_quote)) {
      position_ = quote + 1;
      return text_.substr(start, quote - start);
    }
    has_stray_quote = has_stray_quote || text_[quote - 1] != '\\';
  }
  position_ = text_.size();
  is_lost_ = true;
  return {};
}

/// A quote ends a text if what follows it can go on with the object or list.
bool LooseJson::closes(std::size_t quote, Place place, bool has_stray_quote) const {
  constexpr std::size_t kLongestKey = 200;
  const bool is_escaped = (quote - text_.find_last_not_of('\\', quote - 1)) % 2 == 0;
  const auto next = after_space(quote + 1);
  if (place == Place::kList) return !is_escaped && (at(next) == ',' || at(next) == ']');
  const bool is_wary = place == Place::kName && has_stray_quote;
  const auto following = after_space(next + 1);
  if (at(next) == '}') {
    if (is_wary)
      return at(following) == ']' || (at(following) == ',' && at(after_space(following + 1)) == '{');
    return !is_escaped && at(following) != '"';
  }
  if (at(next) != ',') return false;
  if (at(following) != '"')
    return !is_escaped && !has_stray_quote && (at(following) == '}' || at(following) == ',');
  const auto rest = text_.substr(following + 1, kLongestKey);
  const auto length = rest.find('"');
  if (length == std::string_view::npos || at(after_space(following + length + 2)) != ':') return false;
  return !is_wary || is_one_of(rest.substr(0, length), {"pid", "tid", "ts", "dur", "ph", "cat", "args"});
}

std::string unescaped(std::string_view text) {
  if (!contains(text, "\\")) return std::string(text);
  const auto parsed = Json::parse('"' + std::string(text) + '"', nullptr, false);
  return parsed.is_string() ? parsed.get<std::string>() : std::string(text);
}

}  // namespace sweepd
