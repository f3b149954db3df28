#include "base/secrets.hpp"

#include <algorithm>
#include <utility>

#include "base/format.hpp"
#include "base/text.hpp"

namespace sweepd {
namespace {

constexpr std::string_view kMask = "****";

/// A URL up to the end of its host, cut around the part to hide.
struct Authority {
  std::string_view before;
  std::string_view secret;
  std::string_view after;
};

std::optional<Authority> authority_at(std::string_view text) {
  if (!text.starts_with("http://") && !text.starts_with("https://") && !text.starts_with("docker://"))
    return std::nullopt;
  const std::size_t user = text.find("//") + 2;
  text = text.substr(0, text.find_first_of("/ \t\r\n\"", user));
  text = text.substr(0, text.find("@sha256:"));  // The digest of an image with a short name.
  const std::size_t at = text.rfind('@');
  if (at == std::string_view::npos) return std::nullopt;
  const std::size_t colon = text.find(':', user);
  const std::size_t start = colon < at ? colon + 1 : user;
  const std::string_view secret = text.substr(start, at - start);
  // A variable's name is no secret, and pip must still see it.
  if (secret.empty() || secret.starts_with("${") || secret.starts_with(kMask)) return std::nullopt;
  return Authority{text.substr(0, start), secret, text.substr(at)};
}

}  // namespace

std::string UrlPasswords::mask(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const auto url = authority_at(text);
    if (!url) {
      result += text.front();
      text.remove_prefix(1);
      continue;
    }
    const std::string original = formatted("{}{}{}", url->before, url->secret, url->after);
    // One user may have two passwords for one host; a longer mask tells them apart.
    std::string masked = formatted("{}{}{}", url->before, kMask, url->after);
    while (originals_.emplace(masked, original).first->second != original)
      masked.insert(url->before.size(), "*");
    result += masked;
    text.remove_prefix(original.size());
  }
  return result;
}

std::string UrlPasswords::unmask(std::string text) const {
  // Backwards, so that `host:8080` is tried before its prefix `host`.
  for (auto entry = originals_.rbegin(); entry != originals_.rend(); ++entry) {
    text = replace_all(text, entry->first, entry->second);
  }
  return text;
}

Strings UrlPasswords::passwords() const {
  Strings found;
  for (const auto& [masked, original] : originals_) {
    if (const auto url = authority_at(original)) found.emplace_back(url->secret);
  }
  return found;
}

std::string mask_url_passwords(std::string_view text) { return UrlPasswords().mask(text); }

Redactor::Redactor(Strings secrets) : secrets_(std::move(secrets)) {
  std::erase_if(secrets_, [](const std::string& secret) { return secret.size() < kShortestSecret; });
  std::sort(secrets_.begin(), secrets_.end(),
            [](const auto& a, const auto& b) { return a.size() > b.size(); });
}

std::string Redactor::feed(std::string_view piece) {
  std::string text = finish().append(piece);
  std::size_t hold = 0;
  for (const std::string& secret : secrets_) text = replace_all(text, secret, "***");
  for (const std::string_view secret : secrets_) {
    for (std::size_t length = std::min(secret.size() - 1, text.size()); length > hold; --length) {
      if (text.ends_with(secret.substr(0, length))) hold = length;
    }
  }
  held_ = text.substr(text.size() - hold);
  text.resize(text.size() - hold);
  return text;
}

std::string redact(std::string_view text, const Strings& secrets) {
  Redactor redactor(secrets);
  std::string result = redactor.feed(text);
  return result + redactor.finish();
}

bool looks_like_credential(const std::string& name) {
  const Strings words = split(lowercase(name), '_');
  return std::any_of(words.begin(), words.end(), [](const std::string& word) {
    return is_one_of(word,
                     {"token", "secret", "password", "passwd", "key", "apikey", "credential", "credentials"});
  });
}

}  // namespace sweepd
