#include "base/secrets/shapes.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/format.hpp"
#include "base/secrets/names.hpp"
#include "base/shell.hpp"
#include "base/text.hpp"

namespace sweepd {
namespace {

/// So that a stream is never held back for long.
constexpr std::size_t kLongestShape = 8 * kKiB;

struct TokenKind {
  std::string_view prefix;
  std::size_t shortest_tail = 0;
  std::string_view punctuation;  ///< That the tail may have beside letters and digits.
  bool starts_word = false;      ///< For a prefix that ordinary words end with.
  bool keeps_prefix = false;
};

constexpr std::array kTokenKinds{
    TokenKind{"hf_", 30, ""},
    TokenKind{"ghp_", 30, ""},
    TokenKind{"gho_", 30, ""},
    TokenKind{"ghu_", 30, ""},
    TokenKind{"ghs_", 30, "_.-"},
    TokenKind{"ghr_", 30, ""},
    TokenKind{"github_pat_", 30, "_"},
    TokenKind{"glpat-", 16, "_.-"},
    TokenKind{"glcbt-", 16, "_.-"},
    TokenKind{"gldt-", 16, "_.-"},
    TokenKind{"glrt-", 16, "_.-"},
    TokenKind{"nvapi-", 30, "_-"},
    TokenKind{"pypi-AgE", 30, "_-"},
    TokenKind{"xoxb-", 20, "-"},
    TokenKind{"xoxp-", 20, "-"},
    TokenKind{"AIza", 35, "_-", true},
    TokenKind{"AKIA", 16, "", true},
    TokenKind{"ASIA", 16, "", true},
    TokenKind{"sk-", 30, "_-", true},
    TokenKind{"eyJhbGci", 30, "_.-"},  // A JSON Web Token.
    TokenKind{"Bearer ", 16, "_.-~+/=", false, true},
    TokenKind{"/t/", 32, "-", false, true},  // In the URL of a conda channel.
};

template <typename Test>
std::size_t end_of_run(std::string_view text, std::size_t at, Test goes_on) {
  const std::size_t limit = std::min(text.size(), at + kLongestShape);
  while (at < limit && goes_on(text[at])) ++at;
  return at;
}

/// Such as the model hf_BlenderbotSmallForConditionalGeneration, the title of a forum's topic, or the folder
/// sk-learn-nightly-benchmarks-random-forest.
bool is_made_of_words(std::string_view prefix, std::string_view tail) {
  const auto capitals = std::ranges::count_if(tail, [](char c) { return c >= 'A' && c <= 'Z'; });
  if (prefix == "hf_")
    return capitals * 3 < std::ssize(tail) && (contains(tail, "For") || tail.ends_with("Model"));
  if (prefix == "/t/") return std::ranges::count_if(tail, is_digit) < 6;
  const Strings words = words_of_name(tail);
  return capitals == 0 &&
         std::ranges::all_of(words, [](const std::string& word) { return word.size() < 16; });
}

bool follows_word(std::string_view text, std::size_t at) {
  const std::string_view before = text.substr(0, at);
  const bool is_after_escape = (at >= 2 && text[at - 2] == '\\') || (at >= 3 && text[at - 3] == '%');
  return !before.empty() && is_letter(before.back()) && !is_after_escape;
}

Shape token_at(std::string_view text, std::size_t at, const TokenKind& kind) {
  const std::string_view rest = text.substr(at);
  if (kind.starts_word && follows_word(text, at)) return {};
  if (!rest.starts_with(kind.prefix)) return {.is_cut_off = kind.prefix.starts_with(rest)};
  const std::size_t tail = at + kind.prefix.size();
  std::size_t end = end_of_run(text, tail, [&](char c) {
    return is_alphanumeric(c) || kind.punctuation.find(c) != std::string_view::npos;
  });
  const bool is_cut_off = end == text.size();
  while (end > tail && text[end - 1] == '.') --end;
  if (end - tail < kind.shortest_tail || is_made_of_words(kind.prefix, text.substr(tail, end - tail)))
    return {.is_cut_off = is_cut_off};
  const std::size_t start = kind.keeps_prefix ? tail : at;
  return {start, end - start, true, is_cut_off};
}

/// A variable's name is no secret, and pip must still see it.
bool stands_for_secret(std::string_view text) { return text.starts_with("${") || text.starts_with(kMask); }

/// Such as `localhost:50051,0.93,recall` before an `@10`: a host, perhaps its port, and then further cells.
bool is_row_of_table(std::string_view login) {
  const std::size_t cell_end = login.find_first_of(",;|<'");
  const std::size_t colon = login.find(':');
  return cell_end != std::string_view::npos &&
         (cell_end < colon || parse_integer(login.substr(colon + 1, cell_end - colon - 1)));
}

Shape password_at(std::string_view text, std::size_t at) {
  if (!text.substr(at).starts_with("://")) return {.is_cut_off = text.substr(at) == ":/"};
  const std::size_t user = at + 3;
  const std::size_t end = end_of_run(text, user, [](char c) { return c != '/' && c != '"' && !is_space(c); });
  const Shape none{.is_cut_off = end == text.size()};
  std::string_view login = text.substr(user, end - user);
  login = login.substr(0, login.find("@sha256:"));  // The digest of an image with a short name.
  if (!contains(login, "@")) return none;
  login = login.substr(0, login.rfind('@'));
  const std::size_t colon = login.find(':');
  if (is_row_of_table(login)) return none;
  const std::string_view scheme = text.substr(0, at);
  // ssh://git@host names a user, but https://TOKEN@host is a whole login.
  if (colon == std::string_view::npos && !scheme.ends_with("http") && !scheme.ends_with("https") &&
      !scheme.ends_with("docker"))
    return none;
  const bool is_user_secret =
      colon == std::string_view::npos || is_one_of(login.substr(colon), {":", ":x-oauth-basic"});
  const std::string_view secret = is_user_secret ? login.substr(0, colon) : login.substr(colon + 1);
  if (stands_for_secret(secret)) return none;
  return {static_cast<std::size_t>(secret.data() - text.data()), secret.size(), secret.size() >= 20,
          none.is_cut_off};
}

Shape query_value_at(std::string_view text, std::size_t at) {
  constexpr std::size_t kShortestValue = 8;
  const std::size_t equals =
      end_of_run(text, at + 1, [](char c) { return is_alphanumeric(c) || c == '_' || c == '-'; });
  if (equals == text.size() || text[equals] != '=') return {.is_cut_off = equals == text.size()};
  const std::size_t end = end_of_run(text, equals + 1, [](char c) {
    return is_alphanumeric(c) || contains("_.-~+/=%", {&c, 1});
  });
  const std::string_view name = text.substr(at + 1, equals - at - 1);
  const std::string_view value = text.substr(equals + 1, end - equals - 1);
  const bool is_signature = name == "sig" || name.ends_with("Signature");
  const bool is_secret =
      value.size() >= kShortestValue && (is_signature || names_credential(variable_suffix(name), value));
  return {equals + 1, is_secret ? value.size() : 0, !contains(lowercase(name), "pass"), end == text.size()};
}

}  // namespace

const Strings& shape_openings() {
  static const Strings openings = [] {
    Strings all{":/"};
    for (const TokenKind& kind : kTokenKinds) all.emplace_back(kind.prefix);
    for (char letter = 'A'; letter <= 'z'; ++letter) {
      if (is_letter(letter)) append(all, {std::string{'?', letter}, std::string{'&', letter}});
    }
    return all;
  }();
  return openings;
}

Shape shape_at(std::string_view text, std::size_t at) {
  if (text[at] == ':') return password_at(text, at);
  if (text[at] == '?' || text[at] == '&') return query_value_at(text, at);
  for (const TokenKind& kind : kTokenKinds) {
    if (kind.prefix.front() != text[at]) continue;
    if (const Shape shape = token_at(text, at, kind); shape.size > 0 || shape.is_cut_off) return shape;
  }
  return {};
}

// FNV-1a, since a supervisor does not load a library of hashes.
std::string numbered_mask(std::string_view source, int digits) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const char c : source) hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001b3;
  return formatted("{}{:0{}}", kMask, (hash >> 8) % static_cast<std::uint64_t>(std::pow(10, digits)), digits);
}

}  // namespace sweepd
