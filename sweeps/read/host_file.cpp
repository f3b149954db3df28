#include "sweeps/read/host_file.hpp"

#include "base/files.hpp"
#include "base/text.hpp"
#include "base/text_file.hpp"
#include "sweeps/read/fields.hpp"
#include "sweeps/read/sweep_file.hpp"
#include "sweeps/spec/limits.hpp"

namespace sweepd {
namespace {

Bytes as_log_limit(const YamlNode& node) {
  const Bytes limit = as_size(node);
  if (limit < kKiB) reject(node.location, "'log' must be at least 1KiB");
  return limit;
}

/// Defaults may be partial, such as a `source` without its `repo`; each sweep completes them.
RunSpec parse_defaults(YamlNode defaults) {
  const YamlNode placeholder{.kind = YamlNode::Kind::kScalar, .text = ".", .key = "repo"};
  YamlNode* source = defaults.find("source");
  if (source != nullptr && source->is_map() && source->find("repo") == nullptr)
    source->children.push_back(placeholder);
  if (source == nullptr && defaults.is_map()) {
    defaults.children.push_back({.kind = YamlNode::Kind::kMap, .key = "source", .children = {placeholder}});
  }
  return parse_sweep_settings(defaults);
}

}  // namespace

HostFile parse_host_file(const std::string& text, const Path& file) {
  const YamlNode root = parse_yaml(text, file);
  const Fields fields(root, {"sweep_root", "defaults", "hooks", "limits", "paths", "tuning", "containment",
                             "retention", "uploads", "gpus"});
  const auto as_path = [&](const YamlNode& node) { return resolve_path(file.parent_path(), as_text(node)); };
  HostFile host{.file = file, .text = text};
  fields.read("sweep_root", host.sweep_root, as_path);
  fields.read("hooks", host.hooks, parse_hooks);
  fields.read("containment", host.containment, as_enum<Containment>);
  fields.read("uploads", host.uploads,
              [&](const YamlNode& node) { return parse_upload_targets(node, file.parent_path()); });
  fields.read("tuning", host.tuning, parse_tuning_policy);
  if (const YamlNode* defaults = fields.find("defaults")) {
    host.tuning.defaults = parse_defaults(*defaults).machine;
    host.defaults = *defaults;
    host.defaults.key.clear();
  }
  if (const YamlNode* node = fields.find("limits")) {
    const Fields limits(*node, {"min_free_disk", "env_cache", "log", "nvidia_smi", "timeout", "grace", "hook",
                                "worker", "high_priority"});
    limits.read("high_priority", host.high_priority, as_text_list);
    limits.read("timeout", host.longest_run, as_positive_duration);
    limits.read("grace", host.longest_grace, as_duration);
    limits.read("hook", host.longest_hook, as_positive_duration);
    limits.read("worker", host.longest_worker, as_positive_duration);
    limits.read("nvidia_smi", host.access.nvidia_smi_timeout, as_positive_duration);
    limits.read("min_free_disk", host.min_free_disk, as_size);
    limits.read("env_cache", host.env_cache, as_size);
    limits.read("log", host.log_limit, as_log_limit);
  }
  if (const YamlNode* node = fields.find("paths")) {
    const Fields paths(*node, {"lock", "shared", "sysfs", "procfs", "kernel_log", "nvidia_smi"});
    paths.read("lock", host.lock, as_path);
    paths.read("shared", host.shared, as_path);
    paths.read("sysfs", host.access.sysfs, as_path);
    paths.read("procfs", host.access.procfs, as_path);
    paths.read("kernel_log", host.access.kernel_log, as_path);
    paths.read("nvidia_smi", host.access.nvidia_smi, [&](const YamlNode& name) {
      return contains(name.text, "/") ? as_path(name).string() : as_text(name);
    });
  }
  if (const YamlNode* node = fields.find("gpus"))
    Fields(*node, {"allow"}).read("allow", host.access.allowed_processes, as_text_list);
  if (const YamlNode* node = fields.find("retention")) {
    const Fields retention(*node, {"older_than", "keep_last"});
    retention.read("older_than", host.retention_age, as_duration);
    retention.read("keep_last", host.retention_runs,
                   [](const YamlNode& n) { return as_integer(n, 0, 1'000'000); });
  }
  return host;
}

HostFile read_host_file(const Path& file) {
  return parse_host_file(read_text_file(file, kMaxYamlSize), file);
}

}  // namespace sweepd
