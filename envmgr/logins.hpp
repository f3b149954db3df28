// git and pip put the URLs that they are given on the command lines of their helpers, where any user can read
// them.
#pragma once

#include <string_view>

#include "base/types.hpp"

namespace sweepd {

/// In `https://NAME@host`, a shorter name is more likely an account's than a token.
constexpr std::size_t kShortestLoginToken = 20;

/// Each URL as git is to be given it, with the real one.
using GitLogins = std::vector<std::pair<std::string, std::string>>;

/// Makes git reach each real URL, and get its login from the environment. Of several for one host, each
/// serves its own repository, and the last serves the host's others.
void supply_git_logins(Variables& variables, const GitLogins& logins);

/// Takes the logins out of the URLs that an installer is given, and hands them over in other ways.
class InstallerLogins {
 public:
  /// Only those of `git+https://` and its like.
  std::string take_from_repositories(std::string_view text);
  /// Also those that a netrc file can hold: one for each host, in plain characters.
  std::string take_from_all(std::string_view text);
  /// `netrc` is where it may write that file, which also gets the entries of the user's own.
  void supply(Variables& variables, const Path& netrc) const;

 private:
  bool take_for_netrc(const std::string& url);

  GitLogins repositories_;
  StringMap netrc_lines_;  ///< By host.
};

/// In git's variables, since every user can read a command line.
void add_git_setting(Variables& variables, const std::string& key, const std::string& value);

}  // namespace sweepd
