#include "daemon/slurm/slurm_text.hpp"

#include <cmath>

#include "base/json.hpp"
#include "base/text.hpp"

namespace sweepd {

SWEEPD_DEFINE_JSON(SlurmJob, id, name, state, node, reason);

SWEEPD_DEFINE_JSON(NodeChoice, wanted, excluded);

bool SlurmJob::has_ended() const {
  return is_one_of(state, {"BOOT_FAIL", "CANCELLED", "COMPLETED", "DEADLINE", "FAILED", "NODE_FAIL",
                           "OUT_OF_MEMORY", "PREEMPTED", "REVOKED", "TIMEOUT"});
}

Strings sbatch_options(const SlurmSpec& slurm, const std::string& name, const Path& output,
                       const NodeChoice& nodes) {
  Strings options;
  const auto add = [&](const char* flag, const std::string& value) {
    if (!value.empty()) options.push_back(formatted("--{}={}", flag, value));
  };
  add("partition", slurm.partition);
  add("account", slurm.account);
  add("constraint", slurm.constraint);
  if (slurm.gpus > 0) add("gres", formatted("gpu:{}", slurm.gpus));
  if (slurm.time_limit) add("time", formatted("{:.0f}", std::ceil(slurm.time_limit->count() / 60)));
  append(options, slurm.options);
  // Only the last --exclude counts.
  Strings excluded = nodes.excluded;
  for (const std::string& option : slurm.options) {
    if (option.starts_with("--exclude=")) excluded.push_back(option.substr(option.find('=') + 1));
  }
  add("exclude", join(excluded, ","));
  add("nodelist", nodes.wanted);
  add("job-name", name);
  add("output", replace_all(output.string(), "%", "%%"));
  // sweepd repeats work itself, and only what did not finish.
  append(options, Strings{"--parsable", "--nodes=1", "--exclusive", "--no-requeue", "--chdir=/"});
  return options;
}

// Ended jobs too, and those in hidden partitions.
Strings squeue_options(const Strings& names) {
  return {
      "--noheader", "--all", "--me", "--states=all", "--name=" + join(names, ","), "--format=%i|%j|%T|%N|%r"};
}

std::vector<SlurmJob> parse_squeue(std::string_view output) {
  std::vector<SlurmJob> jobs;
  for (const std::string& line : split(output, '\n')) {
    Strings cells = split(line, '|');
    cells.resize(5);
    const bool has_reason = cells[2] == "PENDING" && cells[4] != "None";
    if (const auto id = parse_integer(trim(cells[0])))
      jobs.push_back({*id, cells[1], cells[2], cells[3], has_reason ? cells[4] : ""});
  }
  return jobs;
}

bool is_passing_slurm_error(std::string_view message) {
  return contains_any(
      lowercase(message),
      {"unable to contact", "timed out", "no answer within", "temporarily", "connection re", "zero bytes",
       "backup controller", "standby mode", "try again", "send failure", "receive failure", "maxsubmit",
       "maxjobcount", "grpsubmit", "submissions disabled", "partition not available"});
}

bool is_node_out_of_service(std::string_view description) {
  for (const std::string& word : split_words(description)) {
    if (word.starts_with("State=")) return contains_any(word, {"=DOWN", "DRAIN", "FAIL", "NOT_RESPONDING"});
  }
  return false;
}

}  // namespace sweepd
