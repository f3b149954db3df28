#include "daemon/history/commit_links.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "base/text.hpp"

namespace sweepd {
namespace {

/// From https://HOST/PATH, ssh://USER@HOST:PORT/PATH or USER@HOST:PATH.
Text page_of_repository(std::string address) {
  std::string scheme;
  if (const std::size_t end = address.find("://"); end != std::string::npos) {
    scheme = address.substr(0, end);
    address.erase(0, end + 3);
    if (!is_one_of(scheme, {"http", "https", "ssh", "git"})) return std::nullopt;
  }
  const std::size_t divide = address.find(scheme.empty() ? ':' : '/');
  if (divide == std::string::npos) return std::nullopt;
  std::string host = address.substr(0, divide);
  std::string path = address.substr(divide + 1);
  host.erase(0, host.rfind('@') + 1);
  const bool is_web = scheme.starts_with("http");
  if (!is_web) host = host.substr(0, host.find(':'));
  // A name without a dot is an alias of ssh's, and a path from the root is a folder on that host.
  if (!is_web && (!contains(host, ".") || path.starts_with('/'))) return std::nullopt;
  while (path.ends_with('/')) path.pop_back();
  if (path.ends_with(".git")) path.resize(path.size() - 4);
  if (host.empty() || path.empty() || url_encoded(host, ":") != host || url_encoded(path, "/") != path)
    return std::nullopt;
  return formatted("{}://{}/{}", is_web ? scheme : "https", host, path);
}

}  // namespace

Text commit_link_prefix(const std::string& source, const CiInfo& ci) {
  Text page = page_of_repository(source);
  // A job's page on GitHub or GitLab is below its repository's.
  const std::size_t end = std::min(ci.url.find("/actions/runs/"), ci.url.find("/-/"));
  if (!page && end != std::string::npos) page = page_of_repository(ci.url.substr(0, end));
  if (!page) return std::nullopt;
  return *page + (contains(*page, "://bitbucket.") ? "/commits/" : "/commit/");
}

}  // namespace sweepd
