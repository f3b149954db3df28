#include "base/secrets/names.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace sweepd {
namespace {

/// A longer row of digits is more likely a code.
bool is_amount(std::string_view value) {
  return (value.size() < 10 || contains(value, ".")) && parse_number(value);
}

bool has_word_for_key(const Strings& words) {
  return has_any_word(words, {"key", "keys", "pat", "pass"}) || (words.size() > 1 && words.back() == "pwd");
}

/// For a variable. HASH_KEY=uint64 and CACHE_KEY=torch-2.9-cu130 are not.
bool is_token_or_key(const Strings& words, std::string_view value) {
  constexpr std::size_t kShortestKey = 12;
  if (has_any_word(words, {"jwt", "webhook", "sshpass", "authtoken", "accesstoken", "apitoken"})) return true;
  if (words.size() > 1 && is_one_of(words.back(), {"pwd", "pat"})) return !value.starts_with('/');
  if (has_any_word(words, {"token"})) return !has_any_word(words, {"eos", "bos", "pad"});
  if (!has_word_for_key(words)) return false;
  return has_any_word(words, {"api", "access", "private", "db"}) ||
         (value.size() >= kShortestKey &&
          !contains_any(join(words, "_"), {"cache_key", "sort_key", "model_key", "metric_key"}));
}

}  // namespace

bool names_credential(std::string_view name, std::string_view value) {
  const Strings words = words_of_name(name);
  if (has_any_word(words, {"password", "passwd", "passphrase", "secret", "secrets", "apikey", "authorization",
                           "cookie", "credential", "credentials"}))
    return true;
  if (words.empty()) return false;
  if (words.back().ends_with("password") || words.back().ends_with("passwd")) return true;
  if (is_amount(value)) return false;
  const bool is_switch_or_path =
      value.starts_with('/') || is_one_of(lowercase(value), {"true", "false", "on", "off"});
  if (has_any_word(words, {"auth", "header", "headers"}) && !is_switch_or_path) return true;
  // AWS_ACCESS_KEY_ID is one, but a harness's `key_dim` and `token_type` are not.
  if (std::ranges::none_of(name, [](char c) { return c >= 'a' && c <= 'z'; }))
    return is_token_or_key(words, value);
  return words.back() == "token" || (words.size() > 1 && is_one_of(words.back(), {"key", "keys"}));
}

bool is_plain_setting(std::string_view name, std::string_view value) {
  if (names_credential(name, value)) return false;
  const Strings words = words_of_name(name);
  if (has_word_for_key(words) && !is_amount(value)) return false;
  const bool is_place =
      value.starts_with('/') && has_any_word(words, {"home", "path", "dir", "root", "cache"});
  return parse_number(value) || is_place ||
         has_any_word(words, {"model", "models", "dtype", "precision", "backend", "device", "devices",
                              "dataset", "mode", "suite", "benchmark", "benchmarks", "compiler", "arch",
                              "version", "branch", "commit"});
}

}  // namespace sweepd
