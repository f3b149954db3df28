#pragma once

#include "base/types.hpp"

namespace sweepd {

/// Takes passwords out of http(s) URLs, and can put them back.
class UrlPasswords {
 public:
  UrlPasswords() = default;
  explicit UrlPasswords(StringMap saved) : originals_(std::move(saved)) {}

  /// `https://me:pw@host` becomes `https://me:****@host`, and `https://token@host`, `https://****@host`.
  std::string mask(std::string_view text);
  [[nodiscard]] std::string unmask(std::string text) const;

  /// From each masked `scheme://user:****@host` to its original.
  [[nodiscard]] const StringMap& saved() const { return originals_; }
  [[nodiscard]] Strings passwords() const;

 private:
  StringMap originals_;
};

std::string mask_url_passwords(std::string_view text);

/// Replaces secrets in a stream with `***`, wherever the stream is cut into pieces.
class Redactor {
 public:
  /// Shorter values, such as `1` or `true`, would blot out ordinary text.
  static constexpr std::size_t kShortestSecret = 6;

  explicit Redactor(Strings secrets);
  /// Holds back an ending that may be the start of a secret.
  std::string feed(std::string_view piece);
  std::string finish() { return std::exchange(held_, {}); }

 private:
  Strings secrets_;
  std::string held_;
};

std::string redact(std::string_view text, const Strings& secrets);

/// Whether a variable's name suggests that its value is a secret.
bool looks_like_credential(const std::string& name);

}  // namespace sweepd
