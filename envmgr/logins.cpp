#include "envmgr/logins.hpp"

#include <algorithm>
#include <functional>

#include "base/files.hpp"
#include "base/format.hpp"
#include "base/text.hpp"
#include "envmgr/venv/requirement.hpp"

namespace sweepd {
namespace {

struct Login {
  std::string user;
  std::optional<std::string> password;
};

/// Nothing for ssh and its like, which are not given passwords this way.
std::optional<Login> login_in(const std::string& url) {
  const std::string authority = authority_of(url);
  const std::size_t start = authority.find("://") + 3;
  if (!(url.starts_with("http://") || url.starts_with("https://")) || !contains(authority, "@"))
    return std::nullopt;
  const std::string text = authority.substr(start, authority.rfind('@') - start);
  const std::size_t colon = text.find(':');
  if (colon == std::string::npos) return Login{url_decoded(text)};
  return Login{url_decoded(text.substr(0, colon)), url_decoded(text.substr(colon + 1))};
}

/// For the URLs that start with `scope`.
void add_credential_helper(Variables& variables, const std::string& scope, const Login& login) {
  const std::string name = "SWEEPD_LOGIN_" + value_or(variables, "GIT_CONFIG_COUNT", "0");
  variables[name] = formatted("username={}\npassword={}", login.user, login.password.value_or(""));
  // The user's own helpers would store the password. But they have the one for a mere account's name.
  const bool is_account = !login.password && login.user.size() < kShortestLoginToken;
  add_git_setting(variables, "credential." + scope + (is_account ? ".username" : ".helper"),
                  is_account ? login.user : "");
  add_git_setting(variables, "credential." + scope + ".helper",
                  formatted(R"(!f() {{ test "$1" != get || printf '%s\n' "${}"; }}; f)", name));
}

/// Leaves out the login of each URL that starts with `scheme`, if `take` takes it.
std::string without_logins(std::string_view text, std::string_view scheme,
                           const std::function<bool(const std::string&)>& take) {
  std::string result;
  for (std::size_t at = 0; (at = text.find(scheme)) != std::string_view::npos;) {
    const std::string_view url = text.substr(at, text.find_first_of(" \t\n\"", at) - at);
    result.append(text.substr(0, at))
        .append(take(std::string(url)) ? without_credentials(url) : std::string(url));
    text.remove_prefix(at + url.size());
  }
  return result.append(text);
}

}  // namespace

void add_git_setting(Variables& variables, const std::string& key, const std::string& value) {
  const std::int64_t number = parse_integer(value_or(variables, "GIT_CONFIG_COUNT")).value_or(0);
  overlay(variables, {{formatted("GIT_CONFIG_KEY_{}", number), key},
                      {formatted("GIT_CONFIG_VALUE_{}", number), value},
                      {"GIT_CONFIG_COUNT", std::to_string(number + 1)}});
}

void supply_git_logins(Variables& variables, const GitLogins& logins) {
  for (const auto& [given, url] : logins) {
    const auto login = login_in(url);
    const std::string reached = login ? without_credentials(url) : url;
    if (given != reached) add_git_setting(variables, "url." + reached + ".insteadOf", given);
    if (authority_of(given) != authority_of(reached))
      add_git_setting(variables, "url." + authority_of(reached) + ".insteadOf", authority_of(given));
    if (login) add_credential_helper(variables, authority_of(reached), *login);
  }
  for (const auto& [given, url] : logins) {
    if (const auto login = login_in(url)) add_credential_helper(variables, without_credentials(url), *login);
  }
}

std::string InstallerLogins::take_from_repositories(std::string_view text) {
  return without_logins(text, "git+http", [&](const std::string& requirement) {
    std::string url = requirement.substr(requirement.find("http"));
    url = url.substr(0, url.find_first_of("@#", authority_of(url).size()));
    const bool has_login = login_in(url).has_value();
    if (has_login) repositories_.emplace_back(without_credentials(url), url);
    return has_login;
  });
}

bool InstallerLogins::take_for_netrc(const std::string& url) {
  const auto login = login_in(url);
  // Before Python 3.11, netrc has no way to quote.
  const auto is_plain = [](const std::string& word) {
    return word.find_first_of("\"'#") != 0 &&
           std::ranges::all_of(word, [](char c) { return c > ' ' && c < '\x7f' && c != '\\'; });
  };
  if (!login || login->user.empty() || !is_plain(login->user) || !is_plain(login->password.value_or("")))
    return false;
  const std::string address = authority_of(without_credentials(url));
  const std::size_t start = address.find("://") + 3;
  const std::string host = lowercase(address.substr(start, address.find(':', start) - start));
  const std::string password = login->password.value_or("");
  const std::string line =
      formatted("machine {} login {} password {}\n", host, login->user, password.empty() ? "\"\"" : password);
  return !host.starts_with('[') && netrc_lines_.emplace(host, line).first->second == line;
}

std::string InstallerLogins::take_from_all(std::string_view text) {
  return without_logins(take_from_repositories(text), "http",
                        [&](const std::string& url) { return take_for_netrc(url); });
}

void InstallerLogins::supply(Variables& variables, const Path& netrc) const {
  supply_git_logins(variables, repositories_);
  if (netrc_lines_.empty()) return;
  std::string text =
      read_file_if_present(value_or(variables, "NETRC", value_or(variables, "HOME") + "/.netrc"))
          .value_or("") +
      "\n\n";
  for (const auto& [host, line] : netrc_lines_) text += line;
  write_file(netrc, text, 0600);
  variables["NETRC"] = netrc;
}

}  // namespace sweepd
