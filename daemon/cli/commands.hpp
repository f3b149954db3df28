#pragma once

#include "daemon/cli/client.hpp"

namespace sweepd {

/// The command line, parsed. Each command reads the fields that it has flags for.
struct Arguments {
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
};

constexpr int kExitCancelled = 130;

// Each returns the exit status, or throws.
int command_init(const Arguments& arguments);

int command_check(const Arguments& arguments);
int command_submit(const Arguments& arguments);
int command_run(const Arguments& arguments);
int command_wait(const Arguments& arguments);
int command_cancel(const Arguments& arguments);
int command_retry(const Arguments& arguments);
int command_pause(const Arguments& arguments);
int command_resume(const Arguments& arguments);

int command_status(const Arguments& arguments);
int command_list(const Arguments& arguments);
int command_logs(const Arguments& arguments);
int command_results(const Arguments& arguments);

int command_doctor(const Arguments& arguments);
int command_host(const Arguments& arguments);
int command_monitor(const Arguments& arguments);
int command_gc(const Arguments& arguments);
int command_backup(const Arguments& arguments);
int command_env_list(const Arguments& arguments);
int command_env_shell(const Arguments& arguments);

}  // namespace sweepd
