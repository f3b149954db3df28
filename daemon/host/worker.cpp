#include "base/clock.hpp"
#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/shell.hpp"
#include "base/text.hpp"
#include "daemon/host/env_shell.hpp"
#include "daemon/host/feature.hpp"
#include "daemon/host/messages.hpp"
#include "daemon/protocol/operations.hpp"
#include "db/database.hpp"
#include "envmgr/cache/cache.hpp"
#include "envmgr/image/apptainer.hpp"
#include "runners/host/container.hpp"
#include "runners/host/doctor.hpp"

namespace sweepd {
namespace {

CacheView list_cache(const ListCache& request) {
  const Cache cache(request.cache);
  CacheView view;
  for (const CacheItem& item : cache.all_items()) {
    view.size += item.bytes;
    if (item.kind != ItemKind::kEnvironment) continue;
    Bytes size = item.bytes;
    for (const auto& [key, bytes] : item.uses) size += bytes;
    view.environments.push_back({item.key, "", item.description, cache.folder(item.key),
                                 item.facts.python_version, item.facts.packages, size, item.bytes,
                                 iso_time(item.last_used)});
  }
  return view;
}

Finding examine_apptainer(const ExamineApptainer& request) {
  const auto program = find_program("apptainer", value_or(request.variables, "PATH"));
  if (!program)
    return {"apptainer", Health::kNote, "not on PATH",
            formatted("for configs with an 'image', {}", kApptainerRemedy)};
  const Path scratch = "/tmp/sweepd." + random_token();
  make_directories(scratch, 0700);
  const std::string trouble = try_apptainer(*program, request.variables, scratch);
  remove_tree(scratch);
  return finding_that(
      trouble.empty(), "apptainer",
      formatted("{} {}", program->string(),
                trouble.empty() ? "works" : "does not work for you: " + one_line(trouble)),
      Health::kWarning,
      is_in_container()
          ? "configs with an 'image' will fail, as most containers may not start another; use a venv or "
            "conda here"
          : "configs with an 'image' will fail; allow user namespaces (sysctl user.max_user_namespaces, and "
            "on "
            "Ubuntu 24.04 an AppArmor profile for Apptainer's starter), or install Apptainer's own package");
}

}  // namespace

void add_host_operations(Operations& operations) {
  operations.add(+[](const ExamineMachine& asked) { return examine_machine(asked); });
  operations.add(+[](const CopyDatabase& asked) {
    copy_database(asked.from, asked.to);
    return Nothing();
  });
  operations.add(+[](const CheckDatabase& asked) { return find_damage(asked.database); });
  operations.add(list_cache);
  operations.add(examine_apptainer);
  operations.add_standalone(+[](const ShellRequest& asked) { return run_env_shell(asked); });
}

}  // namespace sweepd
