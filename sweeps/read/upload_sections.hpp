#pragma once

// The host file's `uploads:`, and the keys of sweep.yaml that use them.

#include "sweeps/read/yaml.hpp"
#include "sweeps/spec/spec.hpp"

namespace sweepd {

enum class TargetType { kV3, kS3, kClickHouse, kScribe, kGitHubIssue, kGitHubComment, kWebhook };
constexpr auto names_of(TargetType /*tag*/) {
  return std::array{"v3", "s3", "clickhouse", "scribe", "github-issue", "github-comment", "webhook"};
}

/// Each member is named as its key. It holds no credential, but for a webhook's `url`.
struct UploadTarget {
  std::string name;
  TargetType type = TargetType::kV3;
  Strings needs;
  Strings users;        ///< Who may use it, beside root. Without any, others need credentials of their own.
  Seconds timeout{30};  ///< Without a byte moving.
  Path ca_file;
  std::string bucket;
  std::string region = "us-east-1";
  std::string endpoint;
  std::string role_arn;
  Seconds role_duration{3600};
  std::string sts_endpoint;
  std::string url;
  std::string url_env;
  std::string table;
  std::string repo;
  Strings labels;
};
SWEEPD_DECLARE_JSON(UploadTarget);

std::vector<UploadTarget> parse_upload_targets(const YamlNode& node, const Path& folder);
UploadSpec parse_upload(const YamlNode& node);
V3Naming parse_v3_naming(const YamlNode& node);

/// Null if the host has none of that name.
const UploadTarget* find_target(const std::vector<UploadTarget>& targets, const std::string& name);
/// `wanted` in order, each after what it needs. With none, the host's only target that is no webhook. Throws
/// an input error.
Strings delivery_order(const std::vector<UploadTarget>& targets, const Strings& wanted);

}  // namespace sweepd
