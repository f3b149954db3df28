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

}  // namespace

SWEEPD_DEFINE_JSON(CiInfo, provider, repo, commit, branch, run_id, attempt, job, job_id, runner, url,
                   pull_request);

CiInfo read_ci_info(const Variables& environment, const std::string& event) {
  const auto text = [&](const char* name, const std::string& fallback = "") {
    return value_or(environment, name).empty() ? fallback : environment.at(name);
  };
  const auto number = [&](const char* name, std::int64_t fallback) {
    return std::max<std::int64_t>(parse_integer(text(name)).value_or(fallback), fallback);
  };
  if (!text("GITHUB_RUN_ID").empty()) {
    auto [pull_request, head] = pull_request_in(event);
    if (const Strings ref = split(text("GITHUB_REF"), '/');
        pull_request == 0 && ref.size() == 4 && ref[1] == "pull")
      pull_request = parse_integer(ref[2]).value_or(0);
    const std::string url =
        formatted("{}/{}/actions/runs/{}", text("GITHUB_SERVER_URL", "https://github.com"),
                  text("GITHUB_REPOSITORY"), text("GITHUB_RUN_ID"));
    return {"github",
            text("GITHUB_REPOSITORY"),
            head.empty() ? text("GITHUB_SHA") : head,
            text("GITHUB_HEAD_REF", text("GITHUB_REF")),
            number("GITHUB_RUN_ID", 0),
            number("GITHUB_RUN_ATTEMPT", 1),
            text("GITHUB_JOB"),
            number("JOB_ID", 0),
            text("RUNNER_NAME"),
            url,
            pull_request};
  }
  if (text("CI_PIPELINE_ID").empty()) return {};
  const std::string ref =
      (text("CI_COMMIT_TAG").empty() ? "refs/heads/" : "refs/tags/") + text("CI_COMMIT_REF_NAME");
  return {"gitlab",
          text("CI_PROJECT_PATH"),
          text("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA", text("CI_COMMIT_SHA")),
          text("CI_MERGE_REQUEST_SOURCE_BRANCH_NAME", ref),
          number("CI_PIPELINE_ID", 0),
          1,
          text("CI_JOB_NAME"),
          number("CI_JOB_ID", 0),
          text("CI_RUNNER_DESCRIPTION"),
          text("CI_PIPELINE_URL")};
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
