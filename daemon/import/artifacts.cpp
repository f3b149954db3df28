#include "daemon/import/artifacts.hpp"

#include <fcntl.h>
#include <unistd.h>
#include <thread>

#include "base/error.hpp"
#include "base/fd.hpp"
#include "base/files.hpp"
#include "base/json.hpp"
#include "base/secrets/masker.hpp"
#include "base/text.hpp"
#include "daemon/http/github_api.hpp"
#include "daemon/http/http.hpp"
#include "daemon/http/outcome.hpp"
#include "daemon/import/artifact_name.hpp"
#include "daemon/import/bucket_artifacts.hpp"

namespace sweepd {
namespace {

/// Someone is waiting, so it gives up within a few minutes.
void with_retries(const std::function<void()>& action) {
  for (Seconds pause{0.5};; pause *= 2) {
    try {
      return action();
    } catch (const TransferError& error) {
      if (error.outcome != Outcome::kPassingFailure || pause > Seconds(16) ||
          error.retry_after > Seconds(120))
        throw;
      std::this_thread::sleep_for(std::max(pause, error.retry_after));
    }
  }
}

/// All attempts share one list. A name that does not say is told by when it was made.
bool is_of_attempt(const Json& artifact, const Json& attempt, std::int64_t number) {
  if (const auto named = attempt_of_artifact(text_member(artifact, "name"))) return *named == number;
  const std::string made = text_member(artifact, "created_at");
  return made.empty() ||
         (made >= text_member(attempt, "run_started_at") && made <= text_member(attempt, "updated_at", made));
}

void take_artifact(const Path& file, ArtifactReply& reply) {
  const std::string name = file.filename();
  if (parse_report_name(name)) {
    reply.reports.push_back(file);
  } else if (name.starts_with("test-reports")) {
    reply.warnings.push_back(name +
                             " is kept but not read: its name does not give a config, shard, runner and job");
  }
}

void add_from_bucket(const ArtifactRequest& request, Http& http, ArtifactReply& reply) {
  BucketArtifacts bucket(http, request.bucket_url, request.ci, request.credentials);
  Strings names;
  try {
    with_retries([&] { names = bucket.list(); });
  } catch (const TransferError& error) {
    if (list_folder(request.into).empty()) throw;
    reply.warnings.push_back("only GitHub's artifacts were taken, as the bucket cannot be listed: " +
                             one_line(Masker(secrets_in(request.credentials)).mask(error.what())));
  }
  for (const std::string& name : names) {
    if (!is_wanted_artifact(name) || is_present(request.into / name)) continue;
    with_retries([&] {
      const Fd target = open_file(request.into / name, O_WRONLY | O_CREAT | O_TRUNC);
      bucket.download(name, target.get());
      fsync(target.get());
    });
    take_artifact(request.into / name, reply);
  }
}

ArtifactReply download_artifacts(const ArtifactRequest& request) {
  ArtifactReply reply{request.ci};
  CiInfo& ci = reply.ci;
  Http http(request.network, "", Seconds(60));
  GitHubApi github(http, request.credentials, "", ci.repo);
  Json attempt;
  with_retries(
      [&] { attempt = github.get(formatted("/actions/runs/{}/attempts/{}", ci.run_id, ci.attempt)); });
  const std::string conclusion = text_member(attempt, "conclusion");
  if (!is_one_of(conclusion, {"success", "failure"}))
    fail(Fault::kInput, "attempt {} of run {} {}, so nothing was imported", ci.attempt, ci.run_id,
         conclusion.empty() ? "has not ended" : "ended as " + one_line(conclusion, 40));
  ci.branch = text_member(attempt, "head_branch");
  ci.commit = text_member(attempt, "head_sha");
  ci.url = text_member(attempt, "html_url");

  std::map<std::string, std::int64_t> wanted;
  with_retries([&] {
    github.for_each(formatted("/actions/runs/{}/artifacts", ci.run_id), "artifacts",
                    [&](const Json& artifact) {
                      const std::string name = text_member(artifact, "name");
                      if (is_wanted_artifact(name) && is_of_attempt(artifact, attempt, ci.attempt))
                        wanted[replace_all(without_attempt(name), "/", "_")] = artifact.at("id");
                      return true;
                    });
  });
  make_directories(request.into, 0700);
  for (const auto& artifact : wanted) {
    const Path file = request.into / artifact.first;
    bool has_come = false;
    with_retries([&] {
      const Fd target = open_file(file, O_WRONLY | O_CREAT | O_TRUNC);
      has_come = github.download(formatted("/actions/artifacts/{}/zip", artifact.second), target.get());
      fsync(target.get());
    });
    if (!has_come) {
      std::filesystem::remove(file);
      reply.warnings.push_back(artifact.first + " has expired");
    } else {
      take_artifact(file, reply);
    }
  }
  if (!request.bucket_url.empty()) add_from_bucket(request, http, reply);
  if (list_folder(request.into).empty())
    fail(Fault::kInput,
         "attempt {} of run {} has no test-reports, test-jsons, logs, usage-log or sccache-stats artifact "
         "that has "
         "not expired",
         ci.attempt, ci.run_id);
  return reply;
}

}  // namespace

ArtifactReply fetch_artifacts(const ArtifactRequest& request) try {
  return download_artifacts(request);
} catch (const TransferError& error) {
  fail(Fault::kFailure, "cannot import from GitHub: {}",
       one_line(Masker(secrets_in(request.credentials)).mask(error.what()), 600));
}

}  // namespace sweepd
