#include "sweeps/spec/ci.hpp"

#include "base/json.hpp"
#include "base/text.hpp"

namespace sweepd {
namespace {

struct PullRequest {
  std::int64_t number = 0;
  std::string head;
};

PullRequest pull_request_in(const std::string& event) try {
  const Json json = parse_json(event);
  const Json& pull = member(json, "pull_request");
  // A comment on one is an issue's event.
  const bool is_comment = member(json, "issue").contains("pull_request");
  const Json& numbered = is_comment                                  ? json.at("issue")
                         : pull.contains("number") || pull.is_null() ? pull
                                                                     : json;
  return {parse_integer(text_member(numbered, "number")).value_or(0),
          text_member(member(pull, "head"), "sha")};
} catch (const std::exception&) {
  return {};
}

struct CiVariables {
  const Variables& all;

  [[nodiscard]] std::string text(const char* name, const std::string& fallback = "") const {
    return value_or(all, name).empty() ? fallback : all.at(name);
  }
  [[nodiscard]] std::int64_t number(const char* name, std::int64_t fallback) const {
    return std::max<std::int64_t>(parse_integer(text(name)).value_or(fallback), fallback);
  }
};

CiInfo github_job(const CiVariables& in, const std::string& event) {
  auto [pull_request, head] = pull_request_in(event);
  if (const Strings ref = split(in.text("GITHUB_REF"), '/');
      pull_request == 0 && ref.size() == 4 && ref[1] == "pull")
    pull_request = parse_integer(ref[2]).value_or(0);
  const std::string url =
      formatted("{}/{}/actions/runs/{}", in.text("GITHUB_SERVER_URL", "https://github.com"),
                in.text("GITHUB_REPOSITORY"), in.text("GITHUB_RUN_ID"));
  return {"github",
          in.text("GITHUB_REPOSITORY"),
          head.empty() ? in.text("GITHUB_SHA") : head,
          in.text("GITHUB_HEAD_REF", in.text("GITHUB_REF")),
          in.number("GITHUB_RUN_ID", 0),
          in.number("GITHUB_RUN_ATTEMPT", 1),
          in.text("GITHUB_JOB"),
          in.number("JOB_ID", 0),
          in.text("RUNNER_NAME"),
          url,
          pull_request};
}

CiInfo gitlab_job(const CiVariables& in) {
  const std::string ref =
      (in.text("CI_COMMIT_TAG").empty() ? "refs/heads/" : "refs/tags/") + in.text("CI_COMMIT_REF_NAME");
  return {"gitlab",
          in.text("CI_PROJECT_PATH"),
          in.text("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA", in.text("CI_COMMIT_SHA")),
          in.text("CI_MERGE_REQUEST_SOURCE_BRANCH_NAME", ref),
          in.number("CI_PIPELINE_ID", 0),
          1,
          in.text("CI_JOB_NAME"),
          in.number("CI_JOB_ID", 0),
          in.text("CI_RUNNER_DESCRIPTION"),
          in.text("CI_PIPELINE_URL")};
}

/// OWNER/NAME, from the address of a repository over HTTPS or SSH.
std::string repository_at(std::string address) {
  while (address.ends_with('/')) address.pop_back();
  if (address.ends_with(".git")) address.resize(address.size() - 4);
  Strings parts = split(replace_all(address, ":", "/"), '/');
  keep_last(parts, 2);
  return is_repository_name(join(parts, "/")) ? join(parts, "/") : "";
}

CiInfo buildkite_job(const CiVariables& in) {
  const std::int64_t pull_request = in.number("BUILDKITE_PULL_REQUEST", 0);
  std::string branch = in.text("BUILDKITE_BRANCH");
  if (pull_request == 0 && !branch.empty()) branch = "refs/heads/" + branch;
  if (!in.text("BUILDKITE_TAG").empty()) branch = "refs/tags/" + in.text("BUILDKITE_TAG");
  // A scheduled build may only say "HEAD".
  const std::string commit = in.text("BUILDKITE_COMMIT");
  return {"buildkite",
          repository_at(in.text("BUILDKITE_REPO")),
          commit == "HEAD" ? "" : commit,
          branch,
          in.number("BUILDKITE_BUILD_NUMBER", 0),
          in.number("BUILDKITE_RETRY_COUNT", 0) + 1,
          in.text("BUILDKITE_STEP_KEY", in.text("BUILDKITE_LABEL")),
          0,
          in.text("BUILDKITE_AGENT_NAME"),
          in.text("BUILDKITE_BUILD_URL"),
          pull_request};
}

}  // namespace

SWEEPD_DEFINE_JSON(CiInfo, provider, repo, commit, branch, run_id, attempt, job, job_id, runner, url,
                   pull_request);

CiInfo read_ci_info(const Variables& environment, const std::string& event) {
  const CiVariables variables{environment};
  if (!variables.text("GITHUB_RUN_ID").empty()) return github_job(variables, event);
  if (!variables.text("CI_PIPELINE_ID").empty()) return gitlab_job(variables);
  return variables.text("BUILDKITE_BUILD_NUMBER").empty() ? CiInfo() : buildkite_job(variables);
}

bool is_repository_name(std::string_view name) {
  const Strings parts = split(name, '/');
  const auto is_part = [](const std::string& part) {
    return !is_one_of(part, {"", ".", ".."}) && std::all_of(part.begin(), part.end(), [](char c) {
      return is_alphanumeric(c) || c == '-' || c == '_' || c == '.';
    });
  };
  return parts.size() >= 2 && !name.ends_with('/') && std::all_of(parts.begin(), parts.end(), is_part);
}

}  // namespace sweepd
