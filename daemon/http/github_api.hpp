#pragma once

#include <functional>
#include <optional>

#include "daemon/http/http.hpp"
#include "sweeps/spec/ci.hpp"

namespace sweepd {

/// The REST API of one repository. Paths start below it: "/issues".
class GitHubApi {
 public:
  /// `url` is the API's; empty for the one that came with the token. Throws if there is no token.
  GitHubApi(Http& http, const Variables& credentials, const std::string& url, const std::string& repo);

  Json get(const std::string& path);
  Json post(const std::string& path, const Json& body, const char* method = "POST");
  /// Every page's items: the reply itself, or its member `list`. `visit` returns whether to go on.
  void for_each(const std::string& path, const char* list, const std::function<bool(const Json&)>& visit);
  /// Whether the token's account wrote an issue or a comment. Anyone can copy a hidden mark.
  bool is_own(const Json& post);
  /// Follows the redirect to the storage, which does not get the token. False if it has expired.
  bool download(const std::string& path, int fd);

 private:
  [[nodiscard]] HttpRequest request_for(const std::string& url) const;

  /// Follows the redirects of a repository that was renamed, within the API.
  HttpReply send(HttpRequest& request);
  HttpReply require(HttpRequest request);

  Http& http_;
  std::string token_;
  std::string api_;
  std::string base_;
  std::optional<std::string> login_;  ///< Empty for an app's token, such as a workflow's.
};

/// The job that ran last on the run's runner. Throws if there is none.
std::int64_t look_up_job_id(Http& http, const Variables& credentials, const CiInfo& ci);

}  // namespace sweepd
