#include "sweeps/read/config_entries.hpp"

#include "base/text.hpp"
#include "sweeps/read/fields.hpp"
#include "sweeps/read/image_keys.hpp"

namespace sweepd {
namespace {

Strings as_operands(const YamlNode& node) {
  Strings names = as_one_or_list(node);
  for (const std::string& name : names) {
    if (name.starts_with('-')) reject(node.location, "'{}' lists names, and none starts with '-'", node.key);
  }
  return names;
}

std::vector<RequirementLine> as_packages(const YamlNode& node) {
  std::vector<RequirementLine> lines;
  for (const std::string& line : as_one_or_list(node)) {
    if (contains(trim(line), "\n")) reject(node.location, "'packages' is a list, as in [numpy==2.2, scipy]");
    lines.push_back({std::string(trim(line)), describe(node.location)});
  }
  return lines;
}

Config parse_config_entry(const YamlNode& node) {
  const YamlNode name{.kind = YamlNode::Kind::kScalar, .location = node.key_location, .text = node.key};
  Config config{.name = as_name(name), .location = node.key_location};
  const Fields fields(node, {"ref", "vars", "python", "packages", "file", "project", "image"});
  fields.read("ref", config.ref, as_operand);
  fields.read("vars", config.vars, parse_vars);
  fields.read("python", config.python, as_operand);
  fields.read("packages", config.packages, as_packages);
  fields.read("file", config.file, as_text);
  fields.read("project", config.project, parse_project);
  fields.read("image", config.image, parse_image);
  return config;
}

}  // namespace

Variables parse_vars(const YamlNode& node) {
  for (const YamlNode& entry : as_map(node)) {
    if (entry.key.ends_with("PATH") && contains_any(entry.text, {"$" + entry.key, "${" + entry.key + "}"})) {
      reject(entry.location,
             "'vars' are plain text, so ${0} is not expanded; use 'env: {{activate: export {0}=...}}'",
             entry.key);
    }
    if (is_one_of(entry.key,
                  {"SWEEP_OUTPUT", "SWEEP_ANSWERS", "SWEEP_DIR", "SWEEP_RUN_ID", "SWEEP_CONFIG", "SWEEP_JOB",
                   "SWEEP_ROUND", "SWEEP_COMMIT", "SHARD_NUMBER", "NUM_TEST_SHARDS"})) {
      reject(entry.key_location, "sweepd sets {} itself; choose another name", entry.key);
    }
  }
  return as_variables(node);
}

ProjectSpec parse_project(const YamlNode& node) {
  if (!node.is_map()) return {as_text(node)};
  const Fields fields(node, {"path", "extras", "groups", "environment"});
  ProjectSpec project{"."};
  fields.read("path", project.path, as_text);
  fields.read("extras", project.extras, as_operands);
  fields.read("groups", project.groups, as_operands);
  fields.read("environment", project.environment, as_operand);
  if (!project.environment.empty()) project.environment = as_name(*fields.find("environment"));
  return project;
}

std::vector<Config> parse_config_entries(const YamlNode& node) {
  if (!node.is_map())
    reject(node.location, "'configs' maps names to settings, as in {{old: {{ref: v1}}, new: {{ref: main}}}}");
  std::vector<Config> configs;
  configs.reserve(node.children.size());
  for (const YamlNode& entry : node.children) configs.push_back(parse_config_entry(entry));
  return configs;
}

}  // namespace sweepd
