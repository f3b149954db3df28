#pragma once

#include "sweeps/read/host_file.hpp"

namespace sweepd {

/// A sweep as the submitter named and adjusted it.
struct SweepRequest {
  std::string sweep;     ///< A path, or a name under the host's `sweep_root`.
  Path directory;        ///< The submitter's working directory.
  Strings settings;      ///< --set
  Strings vars;          ///< --var
  Strings only;          ///< --only
  std::string matrix;    ///< --matrix: its text, or the path of a file
  Strings jobs;          ///< --job
  Strings cells;         ///< --cell
  bool is_gate = false;  ///< --fail-on-regression
  StringMap moved;  ///< With --on: where the repositories and sweeps that the files name have been copied.
  bool may_be_bare = false;  ///< The host's defaults are then all of the sweep.

  [[nodiscard]] std::string where_is(const Path& named) const { return value_or(moved, named, named); }
};
SWEEPD_DECLARE_JSON(SweepRequest);

struct Sweep {
  RunSpec spec;  ///< Passwords are still in it.
  Strings warnings;
};

/// A sweep's settings over the host's defaults, before anything is made of them.
struct SweepDraft {
  Path folder;
  std::string text;
  YamlNode settings;
  bool has_only_entries = false;  ///< The files in configs/ are no configs of their own.
};

// The steps of read_sweep(), for a command that changes the settings between them.
SweepDraft draft_sweep(const SweepRequest& request, const HostFile& host);
void apply_overrides(YamlNode& settings, const SweepRequest& request);
Sweep complete_sweep(const SweepDraft& draft, const SweepRequest& request);

/// Reads and checks everything that can be checked without starting a program.
Sweep read_sweep(const SweepRequest& request, const HostFile& host);

}  // namespace sweepd
