#pragma once

#include "base/secrets/vault.hpp"
#include "base/subprocess.hpp"
#include "envmgr/cache/cache.hpp"
#include "envmgr/logins.hpp"

namespace sweepd {

/// One way of asking an installer for something.
struct InstallerCall {
  std::string name;  ///< For reasons: "pip".
  /// Runs it. `distrust_cache` asks it to fetch everything anew.
  std::function<CommandResult(bool distrust_cache)> run;
  bool has_cache = true;
};

/// What the parts of one request share: the cache, a scratch folder, the secrets, and what to report.
class Workshop {
 public:
  explicit Workshop(const EnvRequest& asked);
  Workshop(const Workshop&) = delete;
  Workshop& operator=(const Workshop&) = delete;
  ~Workshop();

  /// Made on first use, and deleted with the workshop.
  Path scratch();
  /// tool_variables(), with the scratch folder as TMPDIR.
  Variables installer_variables();
  [[nodiscard]] std::optional<Path> find_tool(const std::string& name) const;

  [[nodiscard]] std::string reveal_passwords(const std::string& text) const {
    return passwords_.unmask(text);
  }
  /// Puts back passwords, and expands `${NAME}` as pip does.
  std::string reveal(const std::string& text);
  /// The reverse, for anything that is stored or shown.
  std::string conceal(std::string text);
  /// Without any of the run's secrets, for a tool's messages before they are cut down to a reason.
  std::string masked(const std::string& text);
  /// For an address that git gave, such as a clone's remote. Returns it masked, and git gets its login from
  /// now on.
  std::string adopt_address(const std::string& url);
  [[nodiscard]] const GitLogins& adopted_addresses() const { return adopted_; }

  /// Tries again after a network fault, with back-off, and once without the download cache.
  /// Throws the installer's own reason.
  CommandResult insist(const InstallerCall& call);

  /// A line for the log.
  void say(const std::string& text);
  /// A line for the log and for the run's warnings.
  void warn(const std::string& text);

  const EnvRequest& request;
  const Cache cache;
  Strings warnings;
  bool cache_grew = false;

 private:
  Fd building_;
  Path scratch_;
  Vault passwords_;
  StringMap expansions_;
  GitLogins adopted_;
};

}  // namespace sweepd
