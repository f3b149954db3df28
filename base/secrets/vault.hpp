#pragma once

#include <string_view>
#include <utility>

#include "base/types.hpp"

namespace sweepd {

/// Takes passwords and tokens out of texts that must be stored, and puts them back where those are used.
class Vault {
 public:
  Vault() = default;
  explicit Vault(StringMap saved) : originals_(std::move(saved)) {}

  /// `https://me:pw@host` becomes `https://me:****@host`, and a token becomes a numbered mask.
  std::string mask(std::string_view text);
  /// Also masks the whole value, if the name is a credential's.
  std::string mask_variable(const std::string& name, const std::string& value);
  /// Masks what it has masked before, wherever that stands.
  [[nodiscard]] std::string mask_known(std::string text) const;
  [[nodiscard]] std::string unmask(std::string text) const;
  /// From each mask to its original. A password's has the rest of its `scheme://user:****@host` around it.
  [[nodiscard]] const StringMap& saved() const { return originals_; }

 private:
  /// Lengthens the mask at `mask_start` until it stands for nothing else.
  std::string keep(std::string masked, std::size_t mask_start, const std::string& original);

  StringMap originals_;
};

/// The text as a vault would mask it.
std::string without_passwords(std::string_view text);

}  // namespace sweepd
