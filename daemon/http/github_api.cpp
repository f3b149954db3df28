#include "daemon/http/github_api.hpp"

#include "base/json.hpp"
#include "base/text.hpp"

namespace sweepd {
namespace {

std::string next_page(const HttpReply& reply) {
  const std::string links = value_or(reply.headers, "link");
  const std::size_t end = links.rfind('>', links.find("rel=\"next\""));
  if (!contains(links, "rel=\"next\"") || end == std::string::npos) return "";
  const std::size_t start = links.rfind('<', end) + 1;
  return links.substr(start, end - start);
}

}  // namespace

GitHubApi::GitHubApi(Http& http, const Variables& credentials, const std::string& url,
                     const std::string& repo)
    : http_(http),
      token_(value_or(credentials, "GITHUB_TOKEN", value_or(credentials, "GH_TOKEN"))),
      api_(url.empty() ? value_or(credentials, "GITHUB_API_URL", "https://api.github.com") : url) {
  if (token_.empty()) throw TransferError(Outcome::kNeedsCredentials, "it needs GITHUB_TOKEN");
  if (!is_repository_name(repo))
    throw TransferError(Outcome::kRefused,
                        formatted("'{}' is not a repository's OWNER/NAME", one_line(repo, 80)));
  while (api_.ends_with('/')) api_.pop_back();
  base_ = api_ + "/repos/" + repo;
}

HttpRequest GitHubApi::request_for(const std::string& url) const {
  return {.url = url, .headers = {"Authorization: Bearer " + token_, "Accept: application/vnd.github+json"}};
}

HttpReply GitHubApi::send(HttpRequest& request) {
  for (int hops = 0;; ++hops) {
    HttpReply reply = http_.send(request);
    std::string location = value_or(reply.headers, "location");
    if (location.starts_with('/')) location.insert(0, api_.substr(0, api_.find('/', 8)));
    const bool has_moved = reply.status == 301 || reply.status == 307 || reply.status == 308;
    if (!has_moved || hops == 3 || !location.starts_with(api_ + "/")) return reply;
    request.url = location;
  }
}

HttpReply GitHubApi::require(HttpRequest request) {
  HttpReply reply = send(request);
  if (!reply.ok()) throw failure_in(request, reply);
  return reply;
}

bool GitHubApi::is_own(const Json& post) {
  if (!post.contains("user")) return true;
  if (!login_) {
    const HttpRequest asking = request_for(api_ + "/user");
    const HttpReply reply = http_.send(asking);
    // An app's token may not ask who it is.
    if (!reply.ok() && (reply.status != 403 || failure_in(asking, reply).outcome == Outcome::kPassingFailure))
      throw failure_in(asking, reply);
    login_ = reply.ok() ? text_member(parse_json(reply.body), "login") : "";
  }
  const std::string author = text_member(post.at("user"), "login");
  return login_->empty() ? author.ends_with("[bot]") : author == *login_;
}

Json GitHubApi::get(const std::string& path) { return parse_json(require(request_for(base_ + path)).body); }

Json GitHubApi::post(const std::string& path, const Json& body, const char* method) {
  HttpRequest request = request_for(base_ + path);
  request.method = method;
  request.headers.emplace_back("Content-Type: application/json");
  request.body = dump_json(body);
  return parse_json(require(request).body);
}

void GitHubApi::for_each(const std::string& path, const char* list,
                         const std::function<bool(const Json&)>& visit) {
  constexpr int kMostPages = 500;
  std::string url = base_ + path + (contains(path, "?") ? "&" : "?") + "per_page=100";
  for (int pages = 0; !url.empty(); ++pages) {
    if (pages == kMostPages || !url.starts_with(api_ + "/"))
      throw TransferError(Outcome::kRefused,
                          formatted("the list at {} does not end, or leads to another host", path));
    const HttpReply reply = require(request_for(url));
    const Json page = parse_json(reply.body);
    for (const Json& item : list == nullptr ? page : member(page, list)) {
      if (!visit(item)) return;
    }
    url = next_page(reply);
  }
}

bool GitHubApi::download(const std::string& path, int fd) {
  HttpRequest request = request_for(base_ + path);
  request.save_to = fd;
  HttpReply reply = send(request);
  for (int hops = 0; hops < 5 && reply.status / 100 == 3 && reply.headers.contains("location"); ++hops) {
    const std::string& location = reply.headers.at("location");
    request = {.url = location.starts_with('/') ? request.url.substr(0, request.url.find('/', 8)) + location
                                                : location,
               .save_to = fd};
    reply = http_.send(request);
  }
  if (!reply.ok() && reply.status != 410) throw failure_in(request, reply);
  return reply.ok();
}

std::int64_t look_up_job_id(Http& http, const Variables& credentials, const CiInfo& ci) {
  if (!credentials.contains("GITHUB_TOKEN") && !credentials.contains("GH_TOKEN"))
    throw TransferError(Outcome::kNeedsCredentials,
                        "it needs GITHUB_TOKEN to look up the job's id, as JOB_ID was not set");
  std::pair<std::string, std::int64_t> latest;
  GitHubApi(http, credentials, "", ci.repo)
      .for_each(formatted("/actions/runs/{}/jobs", ci.run_id), "jobs", [&](const Json& job) {
        if (member(job, "runner_name") == ci.runner)
          latest = std::max(latest, {text_member(job, "started_at"), job.value("id", std::int64_t{0})});
        return true;
      });
  if (latest.second == 0)
    throw TransferError(Outcome::kRefused,
                        formatted("GitHub's run {} has no job on the runner '{}'; set JOB_ID", ci.run_id,
                                  one_line(ci.runner, 80)));
  return latest.second;
}

}  // namespace sweepd
