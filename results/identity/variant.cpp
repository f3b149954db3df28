#include "results/identity/variant.hpp"

#include "base/json.hpp"
#include "base/text.hpp"

namespace sweepd {
namespace {

/// 0 unless the word begins with a key.
std::size_t length_of_key(std::string_view word) {
  const auto* const end = std::find_if(word.begin(), word.end(), [](char c) {
    return !is_alphanumeric(c) && !contains("_.-", {&c, 1});
  });
  return end != word.end() && *end == '=' ? static_cast<std::size_t>(end - word.begin()) : 0;
}

}  // namespace

void add_to_variant(std::string& variant, const std::string& key, const Json& value) {
  if (value.is_null() || (value.is_string() && value.get_ref<const std::string&>().empty())) return;
  std::string text = value.is_string() ? value.get<std::string>() : dump_json(value);
  // One release of a harness writes 4 where another writes 4.0.
  const std::size_t point = text.find('.');
  if (point != std::string::npos && parse_number(text) &&
      text.find_first_not_of('0', point + 1) == std::string::npos)
    text.resize(point);
  variant +=
      formatted("{}{}{}{}", variant.empty() ? "" : " ", key, key.empty() ? "" : "=", one_line(text, 200));
}

std::vector<std::pair<std::string, std::string>> parts_of_variant(std::string_view variant) {
  std::vector<std::pair<std::string, std::string>> parts;
  for (const std::string& word : split_words(variant)) {
    if (const std::size_t length = length_of_key(word); length > 0) {
      parts.emplace_back(word.substr(0, length), word.substr(length + 1));
    } else if (parts.empty()) {
      parts.emplace_back("", word);
    } else {
      parts.back().second += " " + word;
    }
  }
  return parts;
}

}  // namespace sweepd
