// gc, backup and env.

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/table.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "daemon/cli/command_line.hpp"
#include "daemon/host/feature.hpp"
#include "daemon/host/messages.hpp"
#include "daemon/protocol/operations.hpp"

namespace sweepd {
namespace {

std::string describe_cleanup(const CleanupView& cleanup, bool drops_measurements) {
  Strings ids;
  for (const std::int64_t id : cleanup.runs) ids.push_back(std::to_string(id));
  const char* verb = cleanup.dry_run    ? "Would remove"
                     : cleanup.deferred ? "Once the current task has ended, sweepd will remove"
                                        : "Removed";
  std::string text = ids.empty() ? "No run is past the retention rule.\n"
                                 : formatted("{} the logs{} and outputs of {}: {}.\n", verb,
                                             drops_measurements ? ", measurements" : "",
                                             count_of(ids.size(), "run"), join_some(ids, 20));
  if (cleanup.deferred) text += "The environment cache is trimmed once the current task has ended.\n";
  if (cleanup.cache_freed > 0)
    text += formatted("Freed {} of the environment cache.\n", format_size(cleanup.cache_freed));
  return text;
}

int command_gc(CollectGarbage& request, Session& session) {
  const CleanupView cleanup = session.client().call(request);
  session.show(cleanup, describe_cleanup(cleanup, request.measurements));
  return 0;
}

int command_backup(BackUp& request, Session& session) {
  const Path file = std::filesystem::absolute(request.file);
  if (is_present(file))
    fail(Fault::kInput, "{} exists already; remove it, or choose another name", file.string());
  if (!is_folder(file.parent_path()))
    fail(Fault::kInput, "there is no folder {}; create it first", file.parent_path().string());
  session.show(session.client().call(BackUp{file}), "Copied the database to " + file.string() + "\n");
  return 0;
}

int command_env_list(ListEnvironments& request, Session& session) {
  const CacheView cache = session.client().call(request);
  Table table({"KEY", "BUILT FOR", "USER", "PYTHON", "SIZE", "NOT SHARED", "LAST USED"});
  for (const CachedEnvironment& item : cache.environments)
    table.add({item.key, item.built_for, item.user, item.python_version, format_size(item.size),
               format_size(item.own_size), item.last_used});
  session.show(cache.environments,
               (table.empty() ? "No environment is cached.\n" : table.text()) +
                   formatted("The cache takes {} in all; the limit is {} for each user.\n",
                             format_size(cache.size), format_size(cache.limit)));
  return 0;
}

int command_env_shell(OpenEnvironment& request, Session& session) {
  ShellRequest shell = session.client().call(request);
  shell.command = session.passed_through;
  become_worker(shell);
}

}  // namespace

void add_upkeep_commands(CommandLine& line) {
  line.add_group({"env", "Look at cached environments", "env list"});
  line.add({"env list", "List them, with size and last use", "env list"}, command_env_list);
  auto [shell, opening] = line.add({"env shell", "Open the environment that a run used",
                                    "env shell last torch-2.4 -- python -m pip list", true},
                                   command_env_shell);
  shell.run(opening.run).required("CONFIG", "", opening.config, "One of the run's configs");

  auto [gc, cleanup] = line.add({"gc", "Remove the logs and outputs of old runs; measurements stay",
                                 "gc --older-than 14d --keep-last 5"},
                                command_gc);
  gc.value("--older-than", "DURATION", cleanup.older_than,
           "Only runs that ended this long ago; default 30d, or the host file's")
      .value("--keep-last", "N", cleanup.keep_last,
             "Spare this many of the newest; default 10, or the host file's")
      .flag("--measurements", cleanup.measurements, "Delete those runs' measurements too")
      .flag("--cache", cleanup.cache, "Empty the environment cache too")
      .flag("--dry-run", cleanup.dry_run, "Only say which runs");

  auto [backup, copy] = line.add(
      {"backup", "Copy the live database, consistently", "backup /srv/backups/sweepd.db"}, command_backup);
  backup.required("FILE", "", copy.file, "A file that does not exist yet");
}

}  // namespace sweepd
