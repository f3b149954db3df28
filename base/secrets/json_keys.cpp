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

class KeyMasker {
 public:
  KeyMasker(std::string_view json, KeyMasking extent) : json_(json), judge_(extent) {}

  std::optional<std::string> run() {
    for (std::size_t at = 0; at < json_.size();) {
      if (json_[at] == '"') {
        at = take_string(at);
      } else if (is_digit(json_[at]) || json_[at] == '-') {
        at = take_number(at);
      } else {
        take_punctuation(json_[at++]);
      }
    }
    if (copied_ == 0) return std::nullopt;
    return std::move(masked_.append(json_.substr(copied_)));
  }

 private:
  void take_punctuation(char c) {
    const bool opens = c == '{' || c == '[';
    if (opens) is_within_credential_.push_back(is_within_credential_.back() || judge_.hides(key_, ""));
    if ((c == '}' || c == ']') && is_within_credential_.size() > 1) is_within_credential_.pop_back();
    if (opens || c == ',') key_ = {};
  }

  // These two return where their value ends.
  std::size_t take_string(std::size_t at) {
    const std::size_t end = closing_quote(json_, at);
    const std::string_view text = json_.substr(at + 1, end - at - 1);
    const std::size_t next = json_.find_first_not_of(" \t\r\n", end + 1);
    if (next != std::string_view::npos && json_[next] == ':') {
      key_ = text;
    } else if (!text.empty() && !text.starts_with(kMask) &&
               (is_within_credential_.back() || judge_.hides(key_, text))) {
      replace(at + 1, end, kMask);
    }
    return end + 1;
  }

  std::size_t take_number(std::size_t at) {
    const std::size_t end = std::min(json_.find_first_not_of("0123456789.eE+-", at), json_.size());
    if (judge_.hides_number(key_, json_.substr(at, end - at))) replace(at, end, formatted("\"{}\"", kMask));
    return end;
  }

  void replace(std::size_t start, std::size_t end, std::string_view mask) {
    masked_.append(json_.substr(copied_, start - copied_)).append(mask);
    copied_ = end;
  }

  std::string_view json_;
  KeyJudge judge_;
  std::string masked_;
  std::size_t copied_ = 0;
  std::string_view key_;
  std::vector<bool> is_within_credential_{false};
};

}  // namespace

std::optional<std::string> mask_credential_keys(std::string_view json, KeyMasking extent) {
  return KeyMasker(json, extent).run();
}

}  // namespace sweepd
