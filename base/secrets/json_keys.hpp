#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace sweepd {

enum class KeyMasking {
  kAll,
  kSure,  ///< For a file of an unknown kind, where a `header` may be a table's and a `token` a language
          ///< model's.
};

/// Puts `***` in place of each text, or password of digits, that stands under a key such as `api_key` or
/// `header`, at any depth. The rest of the JSON stays byte for byte, even if it is cut off or has comments.
/// Nothing if there is none, as a file may be large.
std::optional<std::string> mask_credential_keys(std::string_view json, KeyMasking extent);

}  // namespace sweepd
