#include "sweeps/read/upload_sections.hpp"

#include "base/files.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "sweeps/read/fields.hpp"

namespace sweepd {
namespace {

std::string as_url(const YamlNode& node) {
  std::string url = as_text(node);
  const std::size_t host = url.find("://") + 3;
  if (!url.starts_with("https://") && !url.starts_with("http://"))
    reject(node.location, "'{}' must start with https:// or http://", node.key);
  // Not quoted back. Every submitter may read the host file.
  if (contains(url.substr(host, url.find('/', host) - host), "@") || contains(lowercase(url), "password="))
    reject(node.location,
           "'{}' holds a credential; remove it, and give it to sweepd as a variable or a systemd credential",
           node.key);
  while (url.ends_with('/')) url.pop_back();
  return url;
}

/// It becomes part of a host name or a query.
std::string as_plain_name(const YamlNode& node) {
  std::string name = as_text(node);
  const std::string_view marks = node.key == "table" ? "_." : "_.-";
  if (name.empty() || !std::all_of(name.begin(), name.end(), [&](char c) {
        return is_alphanumeric(c) || marks.find(c) != std::string_view::npos;
      }))
    reject(node.location, "'{}' may hold only letters, digits and '{}'", node.key, marks);
  return name;
}

std::string as_repository(const YamlNode& node) {
  if (!is_repository_name(as_text(node))) reject(node.location, "'repo' must be OWNER/NAME");
  return node.text;
}

Seconds as_role_duration(const YamlNode& node) {
  const Seconds duration = as_duration(node);
  if (duration < Seconds(900) || duration > Seconds(43200))
    reject(node.location, "'role_duration' must be from 15m to 12h");
  return duration;
}

Strings keys_of(TargetType type) {
  Strings keys{"type", "needs", "users", "timeout", "ca_file"};
  if (type == TargetType::kV3 || type == TargetType::kS3)
    append(keys, {"bucket", "region", "endpoint", "role_arn", "role_duration", "sts_endpoint", "repo"});
  if (type == TargetType::kClickHouse) append(keys, {"url", "table"});
  if (type == TargetType::kWebhook) keys = {"type", "users", "timeout", "ca_file", "url", "url_env"};
  if (type == TargetType::kScribe) keys.emplace_back("url");
  if (type == TargetType::kGitHubIssue) append(keys, {"url", "repo", "labels"});
  if (type == TargetType::kGitHubComment) append(keys, {"url", "repo"});
  return keys;
}

/// Neither value is quoted back, since either may be the secret.
void read_webhook(const YamlNode& node, const Fields& fields, UploadTarget& target) {
  // Its last slash may count.
  fields.read("url", target.url, [](const YamlNode& url) {
    as_url(url);
    return as_text(url);
  });
  fields.read("url_env", target.url_env, as_text);
  if (target.url.empty() == target.url_env.empty())
    reject(node.location, "the webhook '{}' needs either a 'url_env', as in CHAT_URL, or a 'url'",
           one_line(node.key, 60));
  if (target.url.empty() && !is_variable_name(target.url_env))
    reject(fields.find("url_env")->location,
           "'url_env' is the name of a variable that holds the URL, as in CHAT_URL");
}

UploadTarget parse_target(const YamlNode& node, const Path& folder) {
  as_map(node);
  if (node.find("type") == nullptr)
    reject(node.location,
           "the upload target '{}' needs a 'type': v3, s3, clickhouse, scribe, github-issue, github-comment "
           "or webhook",
           one_line(node.key, 60));
  UploadTarget target{.name = node.key, .type = as_enum<TargetType>(*node.find("type"))};
  const Fields fields(node, keys_of(target.type));
  fields.read("needs", target.needs, as_one_or_list);
  fields.read("users", target.users, as_one_or_list);
  if (const YamlNode* users = fields.find("users"); users != nullptr && target.users.empty())
    target.users = {"root"};
  fields.read("timeout", target.timeout, as_positive_duration);
  fields.read("ca_file", target.ca_file,
              [&](const YamlNode& value) { return resolve_path(folder, as_text(value)); });
  fields.read("region", target.region, as_plain_name);
  fields.read("endpoint", target.endpoint, as_url);
  fields.read("role_arn", target.role_arn, as_text);
  fields.read("role_duration", target.role_duration, as_role_duration);
  fields.read("sts_endpoint", target.sts_endpoint, as_url);
  if (target.type == TargetType::kWebhook) {
    read_webhook(node, fields, target);
    return target;
  }
  fields.read("url", target.url, as_url);
  fields.read("repo", target.repo, as_repository);
  fields.read("labels", target.labels, as_one_or_list);
  if (target.type == TargetType::kV3 || target.type == TargetType::kS3)
    target.bucket = as_plain_name(fields.require("bucket", "ossci-benchmarks"));
  if (target.type == TargetType::kClickHouse)
    target.table = as_plain_name(fields.require("table", "sweepd_results"));
  if (target.type == TargetType::kClickHouse || target.type == TargetType::kScribe)
    target.url = as_url(fields.require("url", "https://..."));
  if (target.type == TargetType::kGitHubIssue)
    target.repo = as_repository(fields.require("repo", "OWNER/NAME"));
  return target;
}

void add_in_order(const std::vector<UploadTarget>& targets, const std::string& name, Strings& order,
                  Strings path) {
  if (is_listed(order, name)) return;
  const UploadTarget* target = find_target(targets, name);
  if (target == nullptr) {
    Strings known;
    for (const UploadTarget& other : targets) known.push_back(other.name);
    fail(Fault::kInput, "the host has no upload target '{}'; {}", one_line(name, 60),
         known.empty() ? "add it under 'uploads' in the host file" : suggest(name, known));
  }
  if (is_listed(path, name))
    fail(Fault::kInput, "the upload target '{}' needs itself, through {}", name, join(path, ", "));
  path.push_back(name);
  for (const std::string& needed : target->needs) add_in_order(targets, needed, order, path);
  order.push_back(name);
}

}  // namespace

SWEEPD_DEFINE_JSON(UploadTarget, name, type, needs, timeout, ca_file, bucket, region, endpoint, role_arn,
                   role_duration, sts_endpoint, url, url_env, table, repo, labels);

std::vector<UploadTarget> parse_upload_targets(const YamlNode& node, const Path& folder) {
  constexpr std::size_t kMostTargets = 100;
  if (as_map(node).size() > kMostTargets)
    reject(node.location, "there are more upload targets than the limit of {}", kMostTargets);
  std::vector<UploadTarget> targets;
  for (const YamlNode& entry : as_map(node)) targets.push_back(parse_target(entry, folder));
  for (const YamlNode& entry : as_map(node)) {
    try {
      delivery_order(targets, {entry.key});
    } catch (const Error& error) {
      reject(entry.location, "{}", error.what());
    }
  }
  return targets;
}

UploadSpec parse_upload(const YamlNode& node) {
  const Fields fields(node, {"to", "when", "always"});
  UploadSpec upload;
  fields.read("to", upload.to, as_one_or_list);
  fields.read("when", upload.when, as_one_or_list);
  fields.read("always", upload.always, as_bool);
  for (const std::string& state : upload.when)
    as_choice({.kind = YamlNode::Kind::kScalar, .location = node.location, .text = state, .key = "when"},
              {"succeeded", "failed", "cancelled"});
  return upload;
}

V3Naming parse_v3_naming(const YamlNode& node) {
  const Strings names{"benchmark", "mode", "dtype", "model", "type", "backend", "runner"};
  Strings keys = names;
  keys.emplace_back("extra_info");
  const Fields fields(node, keys);
  V3Naming naming;
  for (const std::string& name : names) {
    if (const YamlNode* value = fields.find(name)) naming.names[name] = as_text(*value);
  }
  if (const YamlNode* extra = fields.find("extra_info")) {
    for (const YamlNode& entry : as_map(*extra))
      naming.extra_info[entry.key] = entry.is_null() ? "" : as_text(entry);
  }
  return naming;
}

const UploadTarget* find_target(const std::vector<UploadTarget>& targets, const std::string& name) {
  const auto found = std::find_if(targets.begin(), targets.end(),
                                  [&](const UploadTarget& target) { return target.name == name; });
  return found == targets.end() ? nullptr : &*found;
}

Strings delivery_order(const std::vector<UploadTarget>& targets, const Strings& wanted) {
  Strings for_runs;
  for (const UploadTarget& target : targets) {
    if (target.type != TargetType::kWebhook) for_runs.push_back(target.name);
  }
  if (wanted.empty() && for_runs.empty())
    fail(Fault::kInput,
         "the host has no upload target for --upload; add one under 'uploads' in the host file");
  if (wanted.empty() && for_runs.size() > 1)
    fail(Fault::kInput,
         "the host has several upload targets; choose with 'upload: {{to: [NAME]}}' in the sweep, or with "
         "'sweepctl upload --to NAME'");
  Strings order;
  for (const std::string& name : wanted.empty() ? for_runs : wanted) add_in_order(targets, name, order, {});
  return order;
}

}  // namespace sweepd
