#include "base/clock.hpp"
#include "daemon/host/env_shell.hpp"
#include "daemon/host/feature.hpp"
#include "daemon/host/messages.hpp"
#include "daemon/protocol/operations.hpp"
#include "db/database.hpp"
#include "envmgr/cache/cache.hpp"
#include "runners/host/doctor.hpp"

namespace sweepd {
namespace {

CacheView list_cache(const ListCache& request) {
  const Cache cache(request.cache);
  std::vector<CacheItem> items = cache.sealed_items();
  append(items, cache.download_items());
  CacheView view;
  for (const CacheItem& item : items) {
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

}  // namespace

void add_host_operations(Operations& operations) {
  operations.add(+[](const ExamineMachine& asked) { return examine_machine(asked); });
  operations.add(+[](const CopyDatabase& asked) {
    copy_database(asked.from, asked.to);
    return Nothing();
  });
  operations.add(+[](const CheckDatabase& asked) { return find_damage(asked.database); });
  operations.add(list_cache);
  operations.add_standalone(+[](const ShellRequest& asked) { return run_env_shell(asked); });
}

}  // namespace sweepd
