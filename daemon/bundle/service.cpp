#include "base/files.hpp"
#include "daemon/bundle/feature.hpp"
#include "daemon/bundle/messages.hpp"
#include "daemon/bundle/receiving.hpp"
#include "daemon/core/workers.hpp"
#include "daemon/queue/wiring.hpp"

namespace sweepd {
namespace {

Async<BundleView> answer_export_bundle(const ExportBundle& asked, const Call& call, Store& store,
                                       const StateLayout& layout) {
  const RunRow run = find_run(store, asked.run);
  // It has all of the sweep's commands.
  if (!call.may_change(run))
    fail(Fault::kDenied, "only {} or root may export run {}", run.submitter.name, run.id);
  if (!has_ended(run.state))
    fail(Fault::kInput, "run {} is still {}; wait for it", run.id, name_of(run.state));
  if (const RunId subject = store.runs.spec(run.id).purpose.explained_run(); subject != 0)
    fail(Fault::kInput, "profiled launches are no measurements; export run {}", subject);
  run.require_launches();
  const WriteBundle request{{layout.database()},
                            run.id,
                            call.submitter().identity,
                            resolve_path(Path("/") / asked.directory, asked.file)};
  co_await call_worker(request);
  const BundleView written{run.id, request.file};
  co_return written;
}

Async<RunView> answer_import_bundle(const ImportBundle& asked, const Call& call, const Host& host,
                                    Store& store, const RunViewer& viewer) {
  const Submitter owner = call.submitter();
  co_await host.admit(owner.identity);
  const ReadBundle request{resolve_path(Path("/") / asked.directory, asked.file)};
  RunReceiver receiver = store.receiver(owner, 0);
  Worker worker(owner.identity, request);
  worker.on_part([&](const Json& part) {
    blaming_parts_of(asked.file, [&] {
      if (receiver.run() != 0 && receiver.is_between_runs()) fail(Fault::kInput, "it has more than one run");
      store.transact([&] { receiver.take(part.at(0), part.at(1)); });
    });
  });
  try {
    co_await worker.answer();
    if (receiver.run() == 0 || !receiver.is_between_runs()) reject({asked.file}, "has no whole run");
  } catch (const std::exception&) {
    if (receiver.is_new()) store.runs.discard(receiver.run());
    throw;
  }
  // It keeps the id taken after a restore from a backup.
  make_directories(host.layout.run(receiver.run()), 0700);
  RunView view = viewer.view(receiver.run());
  if (!receiver.is_new())
    view.notices = Strings{formatted("this host has that run already, as run {}", view.id)};
  co_return view;
}

}  // namespace

void install_bundles(Wiring& daemon) {
  daemon.commands.add(Lane::kReports, answer_export_bundle, daemon.store, daemon.host.layout);
  daemon.commands.add(Lane::kSubmissions, answer_import_bundle, daemon.host, daemon.store, daemon.viewer);
}

}  // namespace sweepd
