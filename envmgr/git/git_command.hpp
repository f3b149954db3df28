#pragma once

#include <optional>

#include "base/subprocess.hpp"
#include "envmgr/workshop.hpp"
#include "sweeps/spec/recipe.hpp"

namespace sweepd {

/// Runs git for one checkout, with the submitter's settings and its password.
class Git {
 public:
  Git(Workshop& shop, const Checkout& wanted);

  [[nodiscard]] Command command(const Path& folder, const Strings& arguments) const;
  /// What it prints, trimmed. Throws git's own reason.
  std::string run(const Path& folder, const Strings& arguments) const;  // NOLINT(modernize-use-nodiscard)
  /// Its messages stay out of the log.
  [[nodiscard]] CommandResult run_quietly(const Path& folder, const Strings& arguments) const;
  /// Nothing if it fails.
  [[nodiscard]] std::optional<std::string> ask(const Path& folder, const Strings& arguments) const;
  /// So that their passwords are known, and can be used.
  void adopt_remotes_of(const Path& clone) const;

  Workshop& workshop;
  const Checkout& checkout;

 private:
  Path program_;
};

constexpr Seconds kPinTimeout{60};

inline std::string ref_of(const Checkout& checkout) { return checkout.ref.empty() ? "HEAD" : checkout.ref; }

Path require_git(const std::optional<Path>& git, const Checkout& checkout);
/// Makes git use `url` wherever it is given that without its password.
void supply_password(Variables& variables, const std::string& url);
/// Empty for a repository on another host.
Path local_folder_of(const std::string& repo);

}  // namespace sweepd
