#pragma once

#include "daemon/api/messages.hpp"
#include "daemon/protocol/operations.hpp"

namespace sweepd {

/// A bundle's first line is this word, a space and the version of its format.
constexpr std::string_view kBundleWord = "sweepd-bundle";

struct BundleView {
  std::int64_t run = 0;
  std::string file;
  SWEEPD_FIELDS(run, file);
};

struct ExportBundle : FromSubmitter {
  static constexpr auto kName = "export-bundle";
  using Reply = BundleView;
  RunName run;
  std::string file;
  SWEEPD_FIELDS_AFTER(FromSubmitter, run, file);
};

struct ImportBundle : FromSubmitter {
  static constexpr auto kName = "import-bundle";
  using Reply = RunView;
  std::string file;
  SWEEPD_FIELDS_AFTER(FromSubmitter, file);
};

/// It reads the database with the daemon's rights, and then writes with the user's.
struct WriteBundle : DatabaseReading {
  static constexpr auto kName = "write-bundle";
  static constexpr auto kProgram = kTransferProgram;
  using Reply = Nothing;
  std::int64_t run = 0;
  Identity user;
  Path file;
  SWEEPD_FIELDS_AFTER(DatabaseReading, run, user, file);
};

struct ReadBundle {
  static constexpr auto kName = "read-bundle";
  static constexpr auto kProgram = kTransferProgram;
  using Part = Json;
  using Reply = Nothing;
  Path file;
  SWEEPD_FIELDS(file);
};

}  // namespace sweepd
