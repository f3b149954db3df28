#include "daemon/http/credentials.hpp"

#include <algorithm>
#include <set>

#include "base/files.hpp"
#include "base/shell.hpp"
#include "base/text.hpp"

namespace sweepd {
namespace {

struct Service {
  Strings secrets;  ///< One of these makes a side count.
  Strings others;
  std::set<TargetType> targets;

  [[nodiscard]] bool is_in(const Variables& side) const {
    return std::ranges::any_of(secrets, [&](const std::string& name) { return side.contains(name); });
  }
};

const std::vector<Service>& services() {
  using enum TargetType;
  static const std::vector<Service> all{
      {{"AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"}, {"AWS_ACCESS_KEY_ID"}, {kV3, kS3}},
      {{"ACTIONS_ID_TOKEN_REQUEST_TOKEN"},
       {"ACTIONS_ID_TOKEN_REQUEST_URL", "AWS_ENDPOINT_URL_STS"},
       {kV3, kS3}},
      {{"GITHUB_TOKEN", "GH_TOKEN"}, {"GITHUB_API_URL"}, {kGitHubIssue, kGitHubComment}},
      {{"CLICKHOUSE_PASSWORD"}, {"CLICKHOUSE_USER"}, {kClickHouse}},
      {{"SCRIBE_GRAPHQL_ACCESS_TOKEN"}, {}, {kScribe}}};
  return all;
}

Strings names_in(const Service& service) {
  Strings names = service.secrets;
  append(names, service.others);
  return names;
}

Variables own_secrets() {
  Variables found = own_variables();
  const Path folder = value_or(found, "CREDENTIALS_DIRECTORY");
  for (const std::string& name : folder.empty() ? Strings() : list_folder(folder))
    found[name] = read_file_if_present(folder / name).value_or("");
  return found;
}

}  // namespace

Variables select_credentials(const Variables& environment) {
  Variables selected;
  for (const Service& service : services()) {
    for (const std::string& name : names_in(service)) selected[name] = trim(value_or(environment, name));
  }
  std::erase_if(selected, [](const auto& entry) { return entry.second.empty(); });
  return selected;
}

Variables select_network_settings(const Variables& environment) {
  Variables selected = environment;
  std::erase_if(selected, [](const auto& entry) {
    return !is_one_of(lowercase(entry.first), {"http_proxy", "https_proxy", "no_proxy", "ssl_cert_file"});
  });
  return selected;
}

Variables own_credentials() { return select_credentials(own_secrets()); }

std::string own_address_of(const UploadTarget& webhook) {
  return webhook.url_env.empty() ? webhook.url : std::string(trim(value_or(own_secrets(), webhook.url_env)));
}

bool has_credentials_for(const UploadTarget& target, const Variables& credentials) {
  return std::ranges::any_of(services(), [&](const Service& service) {
    return service.targets.contains(target.type) && service.is_in(credentials);
  });
}

Variables choose_credentials(const Variables& lent, const Variables& own) {
  Variables chosen;
  for (const Service& service : services()) {
    const Variables& side = service.is_in(lent) || !service.is_in(own) ? lent : own;
    for (const std::string& name : names_in(service)) {
      if (side.contains(name)) chosen[name] = side.at(name);
    }
  }
  return chosen;
}

}  // namespace sweepd
