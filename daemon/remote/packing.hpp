// What each of the daemon's requests needs on the host, and what its paths are there.
#pragma once

#include "daemon/remote/luggage.hpp"

namespace sweepd {

struct PackedRequest {
  Json request;
  Luggage luggage;
  Strings variables;  ///< The laptop's, that the user has named.
  /// What the daemon is to write: its path on the host, and here.
  std::optional<std::pair<Path, Path>> output;
  Path spent;  ///< A folder of the host that only this request needs.
  Path sweep;  ///< The folder that goes along, if one does.
  bool starts_run = false;
};

/// `root` gives the folder of the host that stands for this machine's "/". It may have to wait for the host.
PackedRequest pack_request(const std::string& command, Json request, std::function<Path()> root);
/// For a request that runs an earlier run's sweep again, which is in that folder here.
PackedRequest pack_request_about(const Path& sweep, Json request, const Path& root);

}  // namespace sweepd
