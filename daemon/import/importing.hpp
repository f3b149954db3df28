#pragma once

#include "base/secrets/secrets.hpp"
#include "daemon/core/host.hpp"
#include "daemon/core/loop.hpp"
#include "daemon/import/imported_plan.hpp"
#include "db/database.hpp"
#include "db/run_store.hpp"
#include "db/store.hpp"
#include "sweeps/spec/spec.hpp"

namespace sweepd {

struct Import {
  NewRun run;
  RunSpec spec;  ///< With one config and one job, until the files are known.
  ImportedNames names;
  std::vector<Path> paths;
  /// For `spec.origin.has_artifacts`, whose files are downloaded.
  Variables credentials;
  Variables network;
  std::string bucket_url;
  Secrets secrets;            ///< The credentials in its caller's environment.
  bool has_settings = false;  ///< Known once its files are read.
};

/// Stores result files as a finished run, in which each file is one launch. Nothing of it shows until the
/// end, and nothing stays if no file holds results.
Async<RunId> import_files(const Host& host, Store& store, Import import);
/// For a daemon that starts: removes what an earlier one had half imported.
Async<> discard_unfinished_imports(const Host& host, Store& store);

}  // namespace sweepd
