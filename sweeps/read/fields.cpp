#include "sweeps/read/fields.hpp"

#include <algorithm>

#include "base/shell.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "sweeps/spec/limits.hpp"

namespace sweepd {
namespace {

std::string subject_of(const YamlNode& node) {
  return node.key.empty() ? "this" : formatted("'{}'", one_line(node.key));
}

[[noreturn]] void reject_type(const YamlNode& node, std::string_view wanted) {
  const std::string found = node.is_map()    ? "a mapping"
                            : node.is_list() ? "a list"
                            : node.is_null() ? "nothing"
                                             : formatted("'{}'", one_line(node.text, 60));
  reject(node.location, "{} must be {}, but is {}", subject_of(node), wanted, found);
}

}  // namespace

std::string as_text(const YamlNode& node) {
  if (!node.is_scalar()) reject_type(node, "text (in quotes, if it starts with a bracket or holds ': ')");
  if (node.text.size() > kMaxTextSize) {
    reject(node.location, "{} is longer than the limit of {}; move it to a file", subject_of(node),
           format_size(kMaxTextSize));
  }
  return node.text;
}

std::string name_problem(std::string_view name) {
  if (trim(name).empty()) return "it is empty";
  if (name == "." || name == "..") return "it means another folder";
  if (contains(name, "/")) return "it holds a '/'";
  if (std::any_of(name.begin(), name.end(), is_control)) return "it holds a control character";
  if (name.size() > kMaxNameLength) return formatted("it is longer than {} bytes", kMaxNameLength);
  return "";
}

std::string as_name(const YamlNode& node) {
  std::string name = as_text(node);
  if (const std::string problem = name_problem(name); !problem.empty()) {
    reject(node.location, "'{}' cannot name a folder, as {}; choose another name", one_line(name, 60),
           problem);
  }
  return name;
}

bool as_bool(const YamlNode& node) {
  const std::string word = lowercase(node.text);
  if (is_one_of(word, {"true", "yes", "on"})) return true;
  if (is_one_of(word, {"false", "no", "off"})) return false;
  reject_type(node, "true or false");
}

int as_integer(const YamlNode& node, int least, int most) {
  const auto number = parse_integer(node.text);
  if (!number || *number < least || *number > most) {
    reject_type(node, formatted("a whole number from {} to the limit of {}", least, most));
  }
  return static_cast<int>(*number);
}

Seconds as_duration(const YamlNode& node) {
  const auto duration = parse_duration(node.text);
  if (!duration) reject_type(node, "a duration with a unit, such as 90s, 30m or 2h");
  return *duration;
}

Seconds as_positive_duration(const YamlNode& node) {
  const Seconds duration = as_duration(node);
  if (duration <= Seconds::zero()) reject_type(node, "more than zero, such as 30m");
  return duration;
}

Bytes as_size(const YamlNode& node) {
  const auto size = parse_size(node.text);
  if (!size) reject_type(node, "a size, such as 64MiB or 6GiB");
  return *size;
}

std::vector<YamlNode> as_list(const YamlNode& node, std::string_view example) {
  if (!node.is_list()) reject_type(node, formatted("a list, such as {}", example));
  std::vector<YamlNode> items = node.children;
  for (YamlNode& item : items) item.key = node.key;
  return items;
}

Strings as_text_list(const YamlNode& node) {
  Strings texts;
  for (const YamlNode& item :
       as_list(node,
               formatted("[{}]", node.is_scalar()
                                     ? one_line(join(split_words(replace_all(node.text, ",", " ")), ", "), 60)
                                     : "a, b"))) {
    texts.push_back(as_text(item));
  }
  return texts;
}

const std::vector<YamlNode>& as_map(const YamlNode& node) {
  if (!node.is_map() && !node.is_null()) reject_type(node, "a mapping of 'key: value' pairs");
  return node.children;
}

Variables as_variables(const YamlNode& node) {
  Variables variables;
  for (const YamlNode& entry : as_map(node)) {
    if (!is_variable_name(entry.key)) {
      reject(entry.key_location, "{} cannot name a variable; use letters, digits and '_'", subject_of(entry));
    }
    variables[entry.key] = entry.is_null() ? "" : as_text(entry);
  }
  return variables;
}

std::size_t as_choice(const YamlNode& node, const Strings& choices) {
  const auto found = std::find(choices.begin(), choices.end(), as_text(node));
  if (found == choices.end()) {
    reject(node.location, "{} cannot be '{}'; {}", subject_of(node), one_line(node.text, 60),
           suggest(node.text, choices));
  }
  return static_cast<std::size_t>(found - choices.begin());
}

Fields::Fields(const YamlNode& node, const Strings& known) : node_(node) {
  for (const YamlNode& entry : as_map(node)) {
    if (is_listed(known, entry.key)) continue;

    reject(entry.key_location, "unknown key '{}'{}; {}", one_line(entry.key, 60),
           node.key.empty() ? "" : " under " + subject_of(node), suggest(entry.key, known));
  }
}

const YamlNode* Fields::find(std::string_view key) const {
  const YamlNode* value = node_.find(key);
  return value != nullptr && !value->is_null() ? value : nullptr;
}

const YamlNode& Fields::require(std::string_view key, std::string_view example) const {
  const YamlNode* value = find(key);
  if (value == nullptr || (value->is_scalar() && trim(value->text).empty())) {
    reject(node_.location, "'{}' is missing under {}; add it, as in '{}: {}'", key, subject_of(node_), key,
           example);
  }
  return *value;
}

std::string as_operand(const YamlNode& node) {
  std::string text = as_text(node);
  if (text.starts_with('-')) reject(node.location, "'{}' cannot start with '-'", node.key);
  return text;
}

Strings as_one_or_list(const YamlNode& node) {
  return node.is_scalar() ? Strings{as_text(node)} : as_text_list(node);
}

}  // namespace sweepd
