#include "daemon/analysis/comparison_text.hpp"
#include "daemon/core/workers.hpp"
#include "daemon/history/feature.hpp"
#include "daemon/history/messages.hpp"
#include "daemon/queue/sweep_lookup.hpp"
#include "daemon/queue/wiring.hpp"

namespace sweepd {
namespace {

Async<Verbatim> answer_history(const AskHistory& asked, const Call& call, RunStore& runs,
                               const StateLayout& layout) {
  constexpr std::int64_t kRunsByDefault = 100;
  constexpr std::int64_t kMostRuns = 10'000;
  if (asked.all && asked.branch) fail(Fault::kInput, "choose one of --all and --branch");
  const DatabaseReading reading{layout.database()};
  const ReadHistory request{
      reading,
      sweep_asked_for(runs, asked, asked.user, call),
      static_cast<int>(std::clamp<std::int64_t>(asked.limit.value_or(kRunsByDefault), 1, kMostRuns)),
      asked.config,
      asked.benchmark,
      min_effect_of(asked.min_effect),
      asked.latest,
      asked.branch,
      asked.all,
      asked.metric};
  return Worker(own_identity(), request).verbatim_answer();
}

Async<Encoded<std::vector<ExportedRun>>> answer_sweep_runs(const AskSweepRuns& asked, const Call& call,
                                                           RunStore& runs, const StateLayout& layout) {
  ReadSweepRuns request;
  request.database = layout.database();
  request.sweep = sweep_asked_for(runs, asked, asked.user, call);
  return Worker(own_identity(), request).encoded_answer();
}

Async<Encoded<std::vector<SweepCard>>> answer_sweeps(const AskSweeps& /*asked*/, const Call& /*call*/,
                                                     const StateLayout& layout) {
  const ReadSweeps request{{layout.database()}};
  return Worker(own_identity(), request).encoded_answer();
}

Async<Encoded<SweepPage>> answer_sweep_page(const AskSweepPage& asked, const Call& /*call*/, Store& store,
                                            const StateLayout& layout) {
  const RunId run = find_run(store, asked.run).id;
  const ReadSweepPage request{{layout.database()}, run, asked.benchmark};
  return Worker(own_identity(), request).encoded_answer();
}

}  // namespace

void install_history(Wiring& daemon) {
  daemon.commands.add(Lane::kReports, answer_history, daemon.store.runs, daemon.host.layout);
  daemon.commands.add(Lane::kReports, answer_sweep_runs, daemon.store.runs, daemon.host.layout);
  daemon.commands.add(Lane::kReports, answer_sweeps, daemon.host.layout);
  daemon.commands.add(Lane::kReports, answer_sweep_page, daemon.store, daemon.host.layout);
}

}  // namespace sweepd
