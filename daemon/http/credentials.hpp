#pragma once

#include "base/types.hpp"
#include "sweeps/read/upload_sections.hpp"

namespace sweepd {

/// The variables of `environment` that an upload may use. Empty ones count as unset.
Variables select_credentials(const Variables& environment);
/// Proxies and certificate bundles.
Variables select_network_settings(const Variables& environment);
/// From systemd's credentials folder, else from this process's environment.
Variables own_credentials();
/// From the host file, or else from there too. Empty if it has none.
std::string own_address_of(const UploadTarget& webhook);
bool has_credentials_for(const UploadTarget& target, const Variables& credentials);
/// Each service's variables come whole from one side, so that a lent address never gets the daemon's token.
Variables choose_credentials(const Variables& lent, const Variables& own);

}  // namespace sweepd
