#pragma once

#include "sweeps/read/machine_section.hpp"
#include "sweeps/read/upload_sections.hpp"
#include "sweeps/read/yaml.hpp"
#include "sweeps/spec/spec.hpp"

namespace sweepd {

enum class Containment { kAuto, kSubreaper };
constexpr auto names_of(Containment /*tag*/) { return std::array{"auto", "subreaper"}; }

/// The administrator's settings.
struct HostFile {
  Path file;  ///< Empty if there is none.
  std::string text;
  Path sweep_root;
  YamlNode defaults;
  Hooks hooks;
  Bytes min_free_disk = 6 * kGiB;
  Bytes env_cache = 100 * kGiB;
  Bytes log_limit = 64 * kMiB;
  Seconds longest_run{7 * 86400};
  Seconds longest_grace{300};
  std::optional<Seconds> longest_hook;
  Seconds longest_worker{3600};
  std::optional<Strings> high_priority;  ///< Who may ask for it. Absent: everyone.
  Path lock = "/run/lock/sweepd.lock";
  Path shared;  ///< In place of `users` in the state directory.
  HostAccess access;
  TuningPolicy tuning;
  std::vector<UploadTarget> uploads;
  Containment containment = Containment::kAuto;
  Seconds retention_age{30 * 86400};
  int retention_runs = 10;
};

HostFile parse_host_file(const std::string& text, const Path& file);
HostFile read_host_file(const Path& file);

}  // namespace sweepd
