#include "base/text.hpp"

#include <algorithm>
#include <boost/beast/core/detail/base64.hpp>
#include <charconv>
#include <numeric>

#include "base/format.hpp"

namespace sweepd {
namespace {

namespace base64 = boost::beast::detail::base64;

template <typename Number>
std::optional<Number> parse_whole_text(std::string_view text) {
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

/// Removes a run of digits from the front of `text`, and returns it without leading zeros.
std::string_view take_digits(std::string_view& text) {
  std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  digits.remove_prefix(std::min(digits.find_first_not_of('0'), digits.size()));
  return digits;
}

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char c : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t best = std::min({row[j] + 1, row[j - 1] + 1, diagonal + (c == b[j - 1] ? 0 : 1)});
      diagonal = std::exchange(row[j], best);
    }
  }
  return row.back();
}

}  // namespace

std::string_view trim(std::string_view text) {
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

std::string lowercase(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = is_letter(c) ? static_cast<char>(c | 0x20) : c;
  return lower;
}

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

bool contains_any(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::any_of(parts.begin(), parts.end(), [&](std::string_view part) { return contains(text, part); });
}

bool is_one_of(std::string_view text, std::initializer_list<std::string_view> choices) {
  // The first letter spares most calls of memcmp, which were a tenth of the time of an import.
  return std::any_of(choices.begin(), choices.end(), [&](std::string_view choice) {
    return choice.size() == text.size() &&
           (text.empty() || (choice.front() == text.front() && choice == text));
  });
}

bool is_listed(const Strings& list, std::string_view text) {
  return std::find(list.begin(), list.end(), text) != list.end();
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (std::size_t at = 0; !from.empty() && (at = text.find(from)) != std::string_view::npos;) {
    result.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return result.append(text);
}

Strings split(std::string_view text, char separator) {
  Strings pieces;
  while (!text.empty()) {
    pieces.emplace_back(text.substr(0, text.find(separator)));
    text.remove_prefix(std::min(text.size(), pieces.back().size() + 1));
  }
  return pieces;
}

Strings split_words(std::string_view text) {
  Strings words;
  while (!(text = trim(text)).empty()) {
    words.emplace_back(text.begin(), std::find_if(text.begin(), text.end(), is_space));
    text.remove_prefix(words.back().size());
  }
  return words;
}

Strings words_of_name(std::string_view name) {
  const auto is_upper = [](char c) { return c >= 'A' && c <= 'Z'; };
  Strings words;
  for (std::size_t start = 0, end = 0; start < name.size(); start = end) {
    ++end;
    if (name[start] == '/') words.emplace_back("per");
    if (!is_alphanumeric(name[start])) continue;
    const auto starts_hump = [&] {
      const bool is_binary_prefix = name.substr(end - 1).starts_with("iB");  // As in GiB.
      return is_upper(name[end]) && is_letter(name[end - 1]) && !is_upper(name[end - 1]) && !is_binary_prefix;
    };
    while (end < name.size() && is_alphanumeric(name[end]) && !starts_hump()) ++end;
    words.push_back(lowercase(name.substr(start, end - start)));
  }
  return words;
}

std::string join(const Strings& parts, std::string_view separator) {
  std::string text;
  for (const std::string& part : parts) text.append(&part == parts.data() ? "" : separator).append(part);
  return text;
}

std::string join_some(const Strings& parts, std::size_t most) {
  if (parts.size() <= most) return join(parts, ", ");
  const Strings first(parts.begin(), parts.begin() + static_cast<std::ptrdiff_t>(most));
  return formatted("{} and {} more", join(first, ", "), parts.size() - most);
}

std::string count_of(std::size_t count, std::string_view noun) {
  return formatted("{} {}{}", count, noun, count == 1 ? "" : noun.ends_with('s') ? "es" : "s");
}

std::optional<std::int64_t> parse_integer(std::string_view text) {
  return parse_whole_text<std::int64_t>(text);
}

std::optional<double> parse_number(std::string_view text) { return parse_whole_text<double>(text); }

bool natural_less(std::string_view a, std::string_view b) {
  const bool plainly_less = a < b;
  while (!a.empty() && !b.empty()) {
    if (is_digit(a.front()) && is_digit(b.front())) {
      const std::string_view x = take_digits(a);
      const std::string_view y = take_digits(b);
      if (x != y) return std::pair(x.size(), x) < std::pair(y.size(), y);
      continue;
    }
    if (a.front() != b.front()) return a < b;
    a.remove_prefix(1);
    b.remove_prefix(1);
  }
  return a.empty() && b.empty() ? plainly_less : a.empty();
}

std::optional<std::string> nearest(std::string_view word, const Strings& choices) {
  constexpr std::size_t kLongestWord = 255;
  const std::string lower = lowercase(word.substr(0, kLongestWord));
  std::optional<std::string> best;
  std::size_t best_distance = std::max<std::size_t>(2, lower.size() / 3) + 1;
  for (const std::string& choice : choices) {
    const std::size_t distance = edit_distance(lower, lowercase(choice));
    if (distance >= best_distance || distance >= choice.size()) continue;
    best = choice;
    best_distance = distance;
  }
  return best;
}

std::string suggest(std::string_view word, const Strings& choices) {
  if (const auto close = nearest(word, choices)) return formatted("did you mean '{}'?", *close);
  return "choose from " + join_some(choices, 20);
}

std::string one_line(std::string_view text, std::size_t limit) {
  std::string line;
  text = trim(text);
  for (std::size_t at = 0; at < text.size(); ++at) {
    const bool continues_character = (text[at] & 0xC0) == 0x80;
    if (line.size() >= limit + (continues_character ? 3 : 0)) return line + "...";
    if (text.substr(at).starts_with("\x1b[")) {
      at += 2;
      while (at < text.size() && !is_letter(text[at])) ++at;
    } else if (const std::size_t length = steering_length(text.substr(at))) {
      line += ' ';
      at += length - 1;
    } else {
      line += is_control(text[at]) ? ' ' : text[at];
    }
  }
  return line;
}

bool has_many_decimals(const std::string& text) {
  constexpr std::size_t kMostChosenDecimals = 4;
  const std::size_t first = std::min(text.find_first_not_of("-0."), text.size());
  return contains(text, ".") && text.size() - text.find('.') - 1 > kMostChosenDecimals &&
         text.size() - first > 2;
}

std::string markdown_text(std::string_view text) {
  std::string safe;
  for (const char c : one_line(text, 4000)) {
    if (std::string_view("\\`*_[]|~#$!").find(c) != std::string_view::npos) safe += '\\';
    safe += c == '<'   ? "&lt;"
            : c == '>' ? "&gt;"
            : c == '&' ? "&amp;"
            : c == '@' ? "@&#8203;"
                       : std::string(1, c);
  }
  return safe;
}

std::string whole_lines_within(const std::string& text, std::size_t limit) {
  return text.size() <= limit ? text
                              : text.substr(0, text.rfind('\n', limit) + 1) + "\n(The rest did not fit.)\n";
}

bool has_any_word(const Strings& words, std::initializer_list<std::string_view> choices) {
  return std::ranges::any_of(words, [&](const std::string& word) { return is_one_of(word, choices); });
}

std::string last_line(std::string_view text) {
  text = trim(text);
  return one_line(text.substr(text.find_last_of("\r\n") + 1));
}

std::string url_encoded(std::string_view text, std::string_view kept) {
  std::string encoded;
  for (const char c : text) {
    const bool is_kept = is_alphanumeric(c) || contains("-._~", {&c, 1}) || contains(kept, {&c, 1});
    encoded += is_kept ? std::string(1, c) : formatted("%{:02X}", static_cast<unsigned char>(c));
  }
  return encoded;
}

std::string url_decoded(std::string_view text) {
  std::string decoded;
  for (std::size_t at = 0; at < text.size(); ++at) {
    unsigned byte = 0;
    const char* digits = text.data() + at + 1;
    const bool is_escape = text[at] == '%' && at + 2 < text.size() &&
                           std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2;
    decoded += is_escape ? static_cast<char>(byte) : text[at];
    at += is_escape ? 2 : 0;
  }
  return decoded;
}

std::string to_base64(std::string_view data) {
  std::string text(base64::encoded_size(data.size()), '\0');
  base64::encode(text.data(), data.data(), data.size());
  return text;
}

std::string from_base64(std::string_view text) {
  std::string data(text.size(), '\0');
  data.resize(base64::decode(data.data(), text.data(), text.size()).first);
  return data;
}

std::size_t steering_length(std::string_view text) {
  if (text.size() < 2 || (text[0] & 0x80) == 0) return 0;
  const std::string_view two = text.substr(0, 2);
  const std::string_view three = text.substr(0, 3);
  if ((two >= "\xC2\x80" && two <= "\xC2\x9F") || two == "\xD8\x9C") return 2;
  // U+200E and U+200F, U+2028 to U+202E, and U+2066 to U+2069.
  const auto is_within = [&](char middle, unsigned first, unsigned last) {
    return three.size() == 3 && three[0] == '\xE2' && three[1] == middle &&
           static_cast<unsigned char>(three[2]) >= first && static_cast<unsigned char>(three[2]) <= last;
  };
  return is_within('\x80', 0x8E, 0x8F) || is_within('\x80', 0xA8, 0xAE) || is_within('\x81', 0xA6, 0xA9) ? 3
                                                                                                         : 0;
}

}  // namespace sweepd
