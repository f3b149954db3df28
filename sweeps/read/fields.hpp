#pragma once

// Typed reading of YAML values. Each refusal names the file, the line, the key and a remedy.

#include "sweeps/read/yaml.hpp"

namespace sweepd {

std::string as_text(const YamlNode& node);
/// Text that can be part of a file's name.
std::string as_name(const YamlNode& node);
/// Text that becomes an argument of git or conda, where a leading '-' would make it an option.
std::string as_operand(const YamlNode& node);
bool as_bool(const YamlNode& node);
int as_integer(const YamlNode& node, int least, int most);
Seconds as_duration(const YamlNode& node);
Seconds as_positive_duration(const YamlNode& node);
Bytes as_size(const YamlNode& node);
/// Each item is known by the list's key in messages. `example` shows the right form.
std::vector<YamlNode> as_list(const YamlNode& node, std::string_view example);
Strings as_text_list(const YamlNode& node);
Strings as_one_or_list(const YamlNode& node);
const std::vector<YamlNode>& as_map(const YamlNode& node);
Variables as_variables(const YamlNode& node);
std::size_t as_choice(const YamlNode& node, const Strings& choices);

template <NamedEnum Enum>
Enum as_enum(const YamlNode& node) {
  const auto names = names_of(Enum{});
  return static_cast<Enum>(as_choice(node, Strings(names.begin(), names.end())));
}

/// Why `name` cannot name a job, a companion or a label; empty if it can.
std::string name_problem(std::string_view name);

/// A mapping with a fixed set of keys. A key without a value counts as absent.
class Fields {
 public:
  Fields(const YamlNode& node, const Strings& known);

  [[nodiscard]] const YamlNode* find(std::string_view key) const;
  [[nodiscard]] const YamlNode& require(std::string_view key, std::string_view example) const;

  template <typename T, typename Reader>
  void read(std::string_view key, T& target, const Reader& reader) const {
    if (const YamlNode* value = find(key)) target = reader(*value);
  }

 private:
  const YamlNode& node_;
};

}  // namespace sweepd
