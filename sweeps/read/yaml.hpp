#pragma once

#include "base/error.hpp"
#include "base/types.hpp"

namespace sweepd {

/// A YAML value that remembers where it was written. Scalars keep their spelling: 3.10 stays "3.10".
struct YamlNode {
  enum class Kind { kNull, kScalar, kList, kMap };

  Kind kind = Kind::kNull;
  Location location;
  std::string text;
  bool quoted = false;
  /// In a map, the key that this value stands under, and that key's place.
  std::string key;
  Location key_location;
  std::vector<YamlNode> children;

  [[nodiscard]] bool is_map() const { return kind == Kind::kMap; }
  [[nodiscard]] bool is_list() const { return kind == Kind::kList; }
  [[nodiscard]] bool is_scalar() const { return kind == Kind::kScalar; }
  [[nodiscard]] bool is_null() const { return kind == Kind::kNull; }
  [[nodiscard]] const YamlNode* find(std::string_view wanted) const;
  YamlNode* find(std::string_view wanted);
};

/// Expands aliases and `<<`. Refuses duplicate keys, a second document, and anything past the limits.
YamlNode parse_yaml(const std::string& text, const std::string& file);
/// Text that parse_yaml() reads as this value.
std::string yaml_text(const YamlNode& root);

}  // namespace sweepd
