// A run's spec is stored for good, and its secrets only until it ends.
#pragma once

#include "base/secrets/vault.hpp"
#include "daemon/api/worker_messages.hpp"

namespace sweepd {

/// Moves the spec's secrets into the vault. `passed` is its `pass_env`, and `remotes` are those of its
/// clones.
RunSpec without_secrets(RunSpec spec, Variables passed, const Strings& remotes, Vault& passwords);
StringMap find_passwords(const FindPasswords& request);

}  // namespace sweepd
