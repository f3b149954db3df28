#pragma once

#include <string_view>

#include "base/secrets/vault.hpp"
#include "base/types.hpp"

namespace sweepd {

/// The values that one run must keep to itself. A Masker takes them out of texts.
class Secrets {
 public:
  /// Shorter values, such as `1` or `true`, would blot out ordinary text.
  static constexpr std::size_t kShortest = 6;

  /// In results, its mask is numbered after `label`. So a series goes on when its token is replaced.
  void add(const std::string& value, std::string_view label);
  /// Its value if its name is a credential's, and in any case the passwords and tokens within it.
  void add_variable(const std::string& name, const std::string& value);
  /// For `pass_env`, all of whose values are secrets.
  void add_passed(const std::string& name, const std::string& value);
  void add(const Vault& vault);
  void add(const Secrets& others);
  [[nodiscard]] Secrets only(const std::string& value) const;
  void remove(const std::string& value) { masks_.erase(value); }

  /// Each value with its mask in results. That is empty for a plain setting, which only logs and reasons
  /// hide.
  [[nodiscard]] const StringMap& masks() const { return masks_; }

  friend void from_json(const Json& json, Secrets& secrets);

 private:
  StringMap masks_;
};
SWEEPD_DECLARE_JSON(Secrets);

/// As add_variable() finds them.
Secrets secrets_in(const Variables& variables);

}  // namespace sweepd
