#include "base/secrets/json_keys.hpp"

#include <algorithm>
#include <unordered_map>
#include <vector>

#include "base/format.hpp"
#include "base/secrets/names.hpp"
#include "base/secrets/secrets.hpp"
#include "base/secrets/shapes.hpp"
#include "base/shell.hpp"
#include "base/text.hpp"

namespace sweepd {
namespace {

/// Of the string that opens at `at`.
std::size_t closing_quote(std::string_view json, std::size_t at) {
  for (++at; at < json.size() && json[at] != '"';) at += json[at] == '\\' ? 2 : 1;
  return std::min(at, json.size());
}

/// A large file has few different keys, and millions of values.
class KeyJudge {
 public:
  explicit KeyJudge(KeyMasking extent) : extent_(extent) {}

  /// `value` is empty for a list or an object.
  bool hides(std::string_view key, std::string_view value) {
    constexpr std::size_t kShortestSure = 12;
    if (extent_ == KeyMasking::kSure && (value.size() < kShortestSure || value.starts_with('<')))
      return false;
    const auto [entry, is_new] = may_hide_.try_emplace(key);
    if (is_new) entry->second = names_credential(key, "");
    // As a variable's name, it is also checked for other senses, such as that of `cache_key`.
    return entry->second && names_credential(key, value) &&
           (extent_ == KeyMasking::kAll || names_credential(variable_suffix(key), value));
  }

  /// Under a name such as `time_per_token`, a number is a figure.
  bool hides_number(std::string_view key, std::string_view number) {
    return number.size() >= Secrets::kShortest && !contains(number, ".") && hides(key, number) &&
           names_credential(key, "0");
  }

 private:
  KeyMasking extent_;
  std::unordered_map<std::string_view, bool> may_hide_;
};

}  // namespace

std::optional<std::string> mask_credential_keys(std::string_view json, KeyMasking extent) {
  std::string masked;
  std::size_t copied = 0;
  std::string_view key;
  KeyJudge judge(extent);
  std::vector<bool> is_within_credential{false};
  for (std::size_t at = 0; at < json.size(); ++at) {
    const char c = json[at];
    if (c == '{' || c == '[')
      is_within_credential.push_back(is_within_credential.back() || judge.hides(key, ""));
    if ((c == '}' || c == ']') && is_within_credential.size() > 1) is_within_credential.pop_back();
    if (c == ',' || c == '{' || c == '[') key = {};
    if (is_digit(c)) {
      // A password of digits may be written as a number.
      const std::string_view number = json.substr(at, json.find_first_not_of("0123456789.eE+-", at) - at);
      if (judge.hides_number(key, number) && json[at - 1] != '-') {
        masked.append(json.substr(copied, at - copied)).append(formatted("\"{}\"", kMask));
        copied = at + number.size();
      }
      at += number.size() - 1;
    }
    if (c != '"') continue;
    const std::size_t start = at + 1;
    at = closing_quote(json, at);
    const std::string_view text = json.substr(start, at - start);
    const std::size_t next = json.find_first_not_of(" \t\r\n", at + 1);
    if (next != std::string_view::npos && json[next] == ':') {
      key = text;
    } else if (!text.empty() && !text.starts_with(kMask) &&
               (is_within_credential.back() || judge.hides(key, text))) {
      masked.append(json.substr(copied, start - copied)).append(kMask);
      copied = at;
    }
  }
  if (copied == 0) return std::nullopt;
  return std::move(masked.append(json.substr(copied)));
}

}  // namespace sweepd
