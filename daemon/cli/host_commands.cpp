#include <fcntl.h>
#include <unistd.h>

#include "base/files.hpp"
#include "base/subprocess.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "daemon/cli/commands.hpp"
#include "daemon/cli/output.hpp"

namespace sweepd {
namespace {

std::string describe_cleanup(const Json& cleanup, bool drops_measurements) {
  Strings ids;
  for (const Json& id : cleanup.at("runs")) ids.push_back(shown(id));
  const char* verb = cleanup.at("dry_run")    ? "Would remove"
                     : cleanup.at("deferred") ? "Once the current task has ended, sweepd will remove"
                                              : "Removed";
  std::string text = ids.empty() ? "No run is past the retention rule.\n"
                                 : formatted("{} the logs{} and outputs of {}: {}.\n", verb,
                                             drops_measurements ? ", measurements" : "",
                                             count_of(ids.size(), "run"), join_some(ids, 20));
  if (cleanup.at("deferred")) text += "The environment cache is trimmed once the current task has ended.\n";
  if (cleanup.at("cache_freed") > 0)
    text += formatted("Freed {} of the environment cache.\n", format_size(cleanup.at("cache_freed")));
  return text;
}

std::string describe_cache(const Json& cache) {
  Table table({"KEY", "BUILT FOR", "USER", "PYTHON", "SIZE", "NOT SHARED", "LAST USED"});
  for (const Json& item : cache.at("environments")) {
    table.add({shown(item.at("key")), shown(item.at("built_for")), shown(item.at("user")),
               shown(item.at("python_version")), format_size(item.at("size")),
               format_size(item.at("own_size")), shown(item.at("last_used"))});
  }
  return (table.empty() ? "No environment is cached.\n" : table.text()) +
         formatted("The cache takes {} in all; the limit is {} for each user.\n",
                   format_size(cache.at("size")), format_size(cache.at("limit")));
}

}  // namespace

int command_gc(const Arguments& arguments) {
  Client client(arguments.socket);
  const Json cleanup = client.call("gc", client.with_host_file({{"older_than", arguments.older_than},
                                                                {"keep_last", arguments.keep_last},
                                                                {"measurements", arguments.measurements},
                                                                {"cache", arguments.cache},
                                                                {"dry_run", arguments.dry_run}}));
  arguments.json ? print_json(cleanup) : print(describe_cleanup(cleanup, arguments.measurements));
  return 0;
}

int command_backup(const Arguments& arguments) {
  const Path file = std::filesystem::absolute(arguments.path);
  if (is_present(file))
    fail(Fault::kInput, "{} exists already; remove it, or choose another name", file.string());
  if (!is_folder(file.parent_path()))
    fail(Fault::kInput, "there is no folder {}; create it first", file.parent_path().string());
  const Json backup = Client(arguments.socket).call("backup", {{"file", file}});
  arguments.json ? print_json(backup) : print("Copied the database to " + file.string() + "\n");
  return 0;
}

int command_env_list(const Arguments& arguments) {
  const Json cache = Client(arguments.socket).call("env-list");
  arguments.json ? print_json(cache.at("environments")) : print(describe_cache(cache));
  return 0;
}

int command_env_shell(const Arguments& arguments) {
  Json request =
      Client(arguments.socket).call("env-shell", {{"run", arguments.run}, {"config", arguments.config}});
  request["command"] = arguments.command;
  become_worker("shell", request);
}

}  // namespace sweepd
