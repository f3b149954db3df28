#pragma once

#include "base/secrets/secrets.hpp"
#include "base/types.hpp"
#include "sweeps/spec/spec.hpp"

namespace sweepd {

/// What a run takes from its submitter. It is kept outside the database, and only until the run ends.
struct RunSecrets {
  Variables base;    ///< PATH, HOME, the locale and CI metadata.
  Variables passed;  ///< `pass_env`.
  Variables installer_settings;
  std::string tool_path;
  std::string library_path;  ///< Only its entries that hold the GPU's driver reach a command.
  std::string slurm_conf;
  std::string slurm_conf_server;
  /// For `ab` and what follows from it: the rest of the submitter's variables, without credentials. These
  /// alone are kept after the run, where only the daemon can read them.
  Variables shell;
  StringMap passwords;     ///< Those in the sweep and in its clones' remotes, as a Vault saves them.
  Variables place_access;  ///< For its history place. No command gets them.
};
SWEEPD_DECLARE_JSON(RunSecrets);

/// Picks from the submitter's environment. Nothing else of it reaches a command.
RunSecrets select_secrets(const Variables& environment, const Strings& pass_env);

/// Those that say where a bucket is, and give access to it.
Variables select_place_access(const Variables& environment);

/// The variables by which the submitter is confined to some of the host's GPUs.
Variables visible_devices_in(const Variables& environment);
/// For a run that is made from an earlier one, whose devices it keeps if its submitter names none.
void prefer_devices_in(const Variables& environment, RunSpec& spec);

/// Those of the caller's variables that the spec has masks for, as after `--var API_KEY=$API_KEY`.
StringMap passwords_for(const RunSpec& spec, const Variables& environment);
/// Whether the spec has a mask that none of them would fill in.
bool lacks_passwords(RunSpec spec, const StringMap& passwords);

/// The values to keep out of all that others can read.
Secrets secret_values(const RunSecrets& secrets);

}  // namespace sweepd
