#pragma once

#include <optional>

#include "daemon/api/views.hpp"
#include "daemon/protocol/message.hpp"
#include "daemon/protocol/operations.hpp"
#include "daemon/protocol/wire.hpp"
#include "envmgr/environment.hpp"
#include "runners/host/doctor.hpp"
#include "runners/host/finding.hpp"
#include "runners/host/telemetry.hpp"

namespace sweepd {

struct Diagnosis {
  std::vector<Finding> findings;
  Strings default_variables;
  SWEEPD_FIELDS(findings, default_variables);
};

struct AskDoctor : FromSubmitter {
  static constexpr auto kName = "doctor";
  using Reply = Diagnosis;
};

struct ExamineMachine : DoctorRequest {
  static constexpr auto kName = "examine";
  static constexpr Seconds kTimeout{600};
  using Reply = std::vector<Finding>;
};

struct ExamineApptainer {
  static constexpr auto kName = "examine-apptainer";
  using Reply = Finding;
  Variables variables;
  SWEEPD_FIELDS(variables);
};

struct CheckDatabase : DatabaseReading {
  static constexpr auto kName = "check-database";
  using Reply = std::string;  ///< What is wrong with it.
};

struct GpuSampleView {
  double time = 0;
  std::optional<double> utilization;
  std::optional<double> memory_utilization;
  std::optional<double> memory_used;
  std::optional<double> graphics_clock;
  std::optional<double> memory_clock;
  std::optional<double> power;
  std::optional<double> temperature;
  Strings reasons;
  SWEEPD_FIELDS(time, utilization, memory_utilization, memory_used, graphics_clock, memory_clock, power,
                temperature, reasons);
};

/// One attempt, with its verdict and what the monitor recorded.
struct AttemptView : OutcomeView {
  struct Samples {
    std::vector<HostSample> host;
    std::map<std::string, std::vector<GpuSampleView>> gpus;
    SWEEPD_FIELDS(host, gpus);
  };

  std::int64_t attempt = 0;
  Strings disturbances;
  Samples samples;
  SWEEPD_FIELDS_AFTER(OutcomeView, attempt, disturbances, samples);
};

struct MonitorPage {
  std::int64_t run = 0;
  std::vector<AttemptView> attempts;
  SWEEPD_FIELDS(run, attempts);
};

struct ReadMonitor {
  static constexpr auto kName = "monitor";
  using Reply = MonitorPage;
  RunName run;
  std::int64_t after = 0;
  SWEEPD_FIELDS(run, after);
};

struct CleanupView {
  std::vector<std::int64_t> runs;
  Bytes cache_freed = 0;
  bool dry_run = false;
  bool deferred = false;
  SWEEPD_FIELDS(runs, cache_freed, dry_run, deferred);
};

struct CollectGarbage : WithHostFile {
  static constexpr auto kName = "gc";
  using Reply = CleanupView;
  Text older_than;
  std::optional<std::int64_t> keep_last;
  bool measurements = false;
  bool cache = false;
  bool dry_run = false;
  SWEEPD_FIELDS_AFTER(WithHostFile, older_than, keep_last, measurements, cache, dry_run);
};

struct BackUp {
  static constexpr auto kName = "backup";
  using Reply = BackUp;
  std::string file;
  SWEEPD_FIELDS(file);
};

struct CopyDatabase {
  static constexpr auto kName = "backup";
  using Reply = Nothing;
  Path from;
  Path to;
  SWEEPD_FIELDS(from, to);
};

struct CachedEnvironment {
  std::string key;
  std::string user;
  std::string built_for;
  std::string path;
  std::string python_version;
  StringMap packages;
  Bytes size = 0;
  Bytes own_size = 0;
  std::string last_used;
  SWEEPD_FIELDS(key, user, built_for, path, python_version, packages, size, own_size, last_used);
};

struct CacheView {
  std::vector<CachedEnvironment> environments;
  Bytes size = 0;
  Bytes limit = 0;
  SWEEPD_FIELDS(environments, size, limit);
};

struct ListEnvironments : Nothing {
  static constexpr auto kName = "env-list";
  using Reply = CacheView;
};

struct ListCache {
  static constexpr auto kName = "list-cache";
  static constexpr Seconds kTimeout{300};
  using Reply = CacheView;
  Path cache;
  SWEEPD_FIELDS(cache);
};

/// Runs a shell or a command in an environment, on the caller's terminal.
struct ShellRequest {
  static constexpr auto kName = "shell";
  EnvRequest environment;
  Strings pass_env;
  Strings command;
  SWEEPD_FIELDS(environment, pass_env, command);
};

struct OpenEnvironment {
  static constexpr auto kName = "env-shell";
  using Reply = ShellRequest;
  RunName run;
  std::string config;
  SWEEPD_FIELDS(run, config);
};

}  // namespace sweepd
