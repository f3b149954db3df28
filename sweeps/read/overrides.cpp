#include "sweeps/read/overrides.hpp"

#include "base/text.hpp"
#include "sweeps/spec/limits.hpp"

namespace sweepd {
namespace {

struct Assignment {
  std::string key;
  std::string value;
  Location location;
};

Assignment split_assignment(const std::string& flag, const std::string& text, std::string_view example) {
  const std::size_t equals = text.find('=');
  if (equals == 0 || equals == std::string::npos) {
    reject({flag + " " + one_line(text, 60)}, "needs a name and a value, as in '{} {}'", flag, example);
  }
  const std::string key = text.substr(0, equals);
  return {key, text.substr(equals + 1), {flag + " " + one_line(key, 60)}};
}

YamlNode& list_item(YamlNode& list, const std::string& step, const Location& where) {
  Strings names;
  for (YamlNode& item : list.children) {
    const YamlNode* name = item.find("name");
    if (name != nullptr && name->text == step) return item;
    names.push_back(name != nullptr ? name->text : std::to_string(names.size()));
  }
  const auto index = static_cast<std::size_t>(parse_integer(step).value_or(-1));
  if (index >= list.children.size())
    reject(where, "'{}' has no entry '{}'; {}", list.key, step, suggest(step, names));
  return list.children[index];
}

YamlNode& descend(YamlNode& parent, const std::string& step, const Location& where) {
  if (parent.is_list()) return list_item(parent, step, where);
  if (!parent.is_map()) {
    parent.kind = YamlNode::Kind::kMap;
    parent.text.clear();
    parent.location = where;
  }
  if (YamlNode* child = parent.find(step)) return *child;
  return parent.children.emplace_back(YamlNode{.location = where, .key = step, .key_location = where});
}

void relocate(YamlNode& node, const Location& where) {
  node.location = node.key_location = where;
  for (YamlNode& child : node.children) relocate(child, where);
}

void assign(YamlNode& root, const Strings& path, YamlNode value, const Location& where) {
  if (path.size() > kMaxYamlDepth) reject(where, "nested deeper than the limit of {} levels", kMaxYamlDepth);
  YamlNode* target = &root;
  for (const std::string& step : path) target = &descend(*target, step, where);
  value.key = target->key;
  relocate(value, where);
  *target = std::move(value);
}

bool takes_shell_text(const Strings& path) {
  return path.size() > 1 &&
         (is_one_of(path.front(), {"hooks", "vars"}) ||
          (path.size() == 4 && is_one_of(path[0], {"configs", "jobs"}) && path[2] == "vars") ||
          (!(path.size() == 2 && path[0] == "configs") &&
           is_one_of(path.back(), {"run", "install", "activate", "build"})));
}

}  // namespace

YamlNode merge_yaml(YamlNode lower, const YamlNode& upper) {
  if (upper.is_null() && upper.key.empty() && !lower.is_null()) return lower;
  if (!lower.is_map() || !upper.is_map()) return upper;
  lower.location = upper.location;
  for (const YamlNode& entry : upper.children) {
    if (YamlNode* present = lower.find(entry.key)) {
      *present = merge_yaml(std::move(*present), entry);
    } else {
      lower.children.push_back(entry);
    }
  }
  return lower;
}

void apply_setting(YamlNode& root, const std::string& assignment) {
  const auto [key, value, where] = split_assignment("--set", assignment, "repeat=5");
  const Strings path = split(key, '.');
  // Commands are full of '#', ': ' and brackets, so only what is plainly YAML is read as YAML.
  const bool is_yaml = !takes_shell_text(path) && (value.empty() || value == "null" ||
                                                   contains("[{\"'", std::string_view(value).substr(0, 1)));
  assign(root, path,
         is_yaml ? parse_yaml(value, where.file) : YamlNode{.kind = YamlNode::Kind::kScalar, .text = value},
         where);
}

void apply_variable(YamlNode& root, const std::string& assignment) {
  const auto [name, value, where] = split_assignment("--var", assignment, "MODE=fast");
  assign(root, {"vars", name}, {.kind = YamlNode::Kind::kScalar, .text = value, .quoted = true}, where);
  YamlNode* jobs = root.find("jobs");
  if (jobs == nullptr) return;
  for (YamlNode& job : jobs->children) {
    if (const YamlNode* own = job.find("vars"); own != nullptr && own->find(name) != nullptr)
      assign(job, {"vars", name}, *root.find("vars")->find(name), where);
  }
}

}  // namespace sweepd
