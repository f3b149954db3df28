#pragma once

#include "base/types.hpp"

namespace sweepd {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
constexpr bool is_alphanumeric(char c) { return is_digit(c) || is_letter(c); }
constexpr bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
constexpr bool is_control(char c) { return static_cast<unsigned char>(c) < ' ' || c == '\x7f'; }

std::string_view trim(std::string_view text);
std::string lowercase(std::string_view text);
bool contains(std::string_view text, std::string_view part);
bool contains_any(std::string_view text, std::initializer_list<std::string_view> parts);
bool is_one_of(std::string_view text, std::initializer_list<std::string_view> choices);
/// Whether any of the words is one of the choices.
bool has_any_word(const Strings& words, std::initializer_list<std::string_view> choices);
bool is_listed(const Strings& list, std::string_view text);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);

/// Empty pieces are kept, except after the last separator.
Strings split(std::string_view text, char separator);
Strings split_words(std::string_view text);
/// In lower case: "medianTTFT_ms" gives "median", "ttft" and "ms". A slash is the word "per".
Strings words_of_name(std::string_view name);
std::string join(const Strings& parts, std::string_view separator);
/// "a, b, c and 4 more"
std::string join_some(const Strings& parts, std::size_t most);
/// "1 task", "2 tasks"
std::string count_of(std::size_t count, std::string_view noun);

std::optional<std::int64_t> parse_integer(std::string_view text);
std::optional<double> parse_number(std::string_view text);

/// Runs of digits compare as numbers: "2-a" comes before "10-a".
bool natural_less(std::string_view a, std::string_view b);

/// The choice that `word` is most likely a slip for, if any is close.
std::optional<std::string> nearest(std::string_view word, const Strings& choices);
/// "did you mean 'x'?", or else the list of choices.
std::string suggest(std::string_view word, const Strings& choices);

/// Safe to show on a terminal: no escape sequences or control characters, and at most `limit` bytes.
std::string one_line(std::string_view text, std::size_t limit = 400);
/// One line that Markdown shows as it is: no markup, no HTML, and on GitHub no mention.
std::string markdown_text(std::string_view text);
/// As many whole lines as fit in `limit` bytes, and then a line that says so if some did not.
std::string whole_lines_within(const std::string& text, std::size_t limit);
/// The last line that is not blank.
std::string last_line(std::string_view text);

/// As a reading has. A tolerance such as 0.00001 has only zeros before its last digits.
bool has_many_decimals(const std::string& text);

/// Escapes all but letters, digits, `-._~` and `kept`.
std::string url_encoded(std::string_view text, std::string_view kept = "");
std::string url_decoded(std::string_view text);
std::string to_base64(std::string_view data);
std::string from_base64(std::string_view text);

/// The length of the character that opens the text, if it is one beyond ASCII that steers a terminal or
/// reorders what follows it; else 0.
std::size_t steering_length(std::string_view text);

}  // namespace sweepd
