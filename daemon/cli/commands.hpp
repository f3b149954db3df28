#pragma once

#include "daemon/cli/client.hpp"

namespace sweepd {

struct ScoreArguments {
  std::optional<std::string> method;
  std::string reference;
  std::string models;
  // Upstream's own flags.
  std::optional<std::string> version;
  std::string file;
  std::string folder;
  bool relative = false;
  bool norm_only = false;
  std::string output;
  std::string report;
  StringMap labels{{"suite", "tests"}, {"flow", "cuda"}, {"runner_name", "linux.g5.4xlarge.nvidia.gpu"}};
};

/// The command line, parsed. Each command reads the fields that it has flags for.
struct Arguments {  // NOLINT(clang-analyzer-optin.performance.Padding): there is only one.
  std::string socket;
  bool json = false;
  std::string path;  ///< A sweep, or the file or folder to write.
  std::string run;
  std::string second_run;
  std::optional<std::string> label;
  std::string key;
  Strings settings;
  Strings vars;
  Strings only;
  std::optional<std::string> config;
  std::optional<std::string> job;
  bool follow = false;
  bool csv = false;
  bool all = false;
  bool all_attempts = false;
  std::optional<std::int64_t> limit;
  std::optional<std::string> older_than;
  std::optional<std::int64_t> keep_last;
  bool measurements = false;
  bool cache = false;
  bool dry_run = false;
  Strings command;
  Strings paths;
  std::optional<std::string> sweep;
  std::optional<std::string> user;
  std::optional<std::string> unit;
  std::optional<std::string> better;
  std::optional<std::string> baseline;
  std::optional<std::string> min_effect;
  std::optional<std::string> benchmark;
  bool markdown = false;
  bool v3 = false;
  bool upload = false;
  Strings to;
  Strings packages;
  Strings tests;
  std::optional<std::string> threshold;
  std::string group;
  bool cancel_in_progress = false;
  std::string matrix;
  std::optional<std::int64_t> github_run;
  std::optional<std::int64_t> attempt;
  std::optional<std::string> repo;
  bool fail_on_regression = false;
  std::string listen = "127.0.0.1:8765";
  Strings hosts;
  ScoreArguments score;
};

constexpr int kExitRegression = 3;
constexpr int kExitCancelled = 130;

// Each returns the exit status, or throws.
int command_init(const Arguments& arguments);

int command_check(const Arguments& arguments);
int command_submit(const Arguments& arguments);
int command_run(const Arguments& arguments);
int command_bisect(const Arguments& arguments);
int command_wait(const Arguments& arguments);
int command_cancel(const Arguments& arguments);
int command_retry(const Arguments& arguments);
int command_pause(const Arguments& arguments);
int command_resume(const Arguments& arguments);

int command_status(const Arguments& arguments);
int command_list(const Arguments& arguments);
int command_logs(const Arguments& arguments);
int command_results(const Arguments& arguments);

int command_import(const Arguments& arguments);
int command_compare(const Arguments& arguments);
int command_score(const Arguments& arguments);
int command_history(const Arguments& arguments);
int command_report(const Arguments& arguments);
int command_dashboard(const Arguments& arguments);
int command_metrics(const Arguments& arguments);
int command_upload(const Arguments& arguments);
int command_doctor(const Arguments& arguments);
int command_host(const Arguments& arguments);
int command_monitor(const Arguments& arguments);
int command_gc(const Arguments& arguments);
int command_backup(const Arguments& arguments);
int command_env_list(const Arguments& arguments);
int command_env_shell(const Arguments& arguments);

}  // namespace sweepd
