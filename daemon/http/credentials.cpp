#include "daemon/http/credentials.hpp"

#include "base/files.hpp"
#include "base/shell.hpp"
#include "base/text.hpp"

namespace sweepd {
namespace {

struct Service {
  Strings secrets;  ///< One of these makes a side count.
  Strings others;
};

const std::vector<Service>& services() {
  static const std::vector<Service> all{
      {{"AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"}, {"AWS_ACCESS_KEY_ID"}},
      {{"ACTIONS_ID_TOKEN_REQUEST_TOKEN"}, {"ACTIONS_ID_TOKEN_REQUEST_URL", "AWS_ENDPOINT_URL_STS"}},
      {{"GITHUB_TOKEN", "GH_TOKEN"}, {"GITHUB_API_URL"}},
      {{"CLICKHOUSE_PASSWORD"}, {"CLICKHOUSE_USER"}},
      {{"SCRIBE_GRAPHQL_ACCESS_TOKEN"}, {}}};
  return all;
}

Strings names_in(const Service& service) {
  Strings names = service.secrets;
  append(names, service.others);
  return names;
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

Variables own_credentials() {
  Variables found = own_variables();
  const Path folder = value_or(found, "CREDENTIALS_DIRECTORY");
  for (const std::string& name : folder.empty() ? Strings() : list_folder(folder))
    found[name] = read_file_if_present(folder / name).value_or("");
  return select_credentials(found);
}

Variables choose_credentials(const Variables& lent, const Variables& own) {
  Variables chosen;
  for (const Service& service : services()) {
    const auto has_secret = [&](const Variables& side) {
      return std::any_of(service.secrets.begin(), service.secrets.end(),
                         [&](const std::string& name) { return side.contains(name); });
    };
    const Variables& side = has_secret(lent) || !has_secret(own) ? lent : own;
    for (const std::string& name : names_in(service)) {
      if (side.contains(name)) chosen[name] = side.at(name);
    }
  }
  return chosen;
}

Strings credential_secrets(const Variables& credentials) {
  Strings values{value_or(credentials, "AWS_ACCESS_KEY_ID")};
  for (const Service& service : services()) {
    for (const std::string& name : service.secrets) values.push_back(value_or(credentials, name));
  }
  return values;
}

}  // namespace sweepd
