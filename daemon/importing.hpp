#pragma once

#include "daemon/daemon.hpp"

namespace sweepd {

struct Import {
  NewRun run;
  RunSpec spec;  ///< With one config and one job.
  std::vector<Path> paths;
  /// For `spec.has_artifacts`, whose files are downloaded.
  Variables credentials;
  Variables network;
  bool has_settings = false;  ///< Known once its files are read.
};

/// Stores result files as a finished run, in which each file is one launch. Nothing of it shows until the
/// end, and nothing stays if no file holds results.
Async<RunId> import_files(Daemon& daemon, Import import);
/// For a daemon that starts: removes what an earlier one had half imported.
Async<> discard_unfinished_imports(Daemon& daemon);

}  // namespace sweepd
