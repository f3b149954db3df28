#include "base/clock.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "daemon/core/commands.hpp"
#include "daemon/core/holds.hpp"
#include "daemon/core/host.hpp"
#include "daemon/core/loop.hpp"
#include "daemon/core/workers.hpp"
#include "daemon/protocol/hold.hpp"
#include "daemon/protocol/layout.hpp"
#include "daemon/queue/run_viewer.hpp"
#include "daemon/queue/wiring.hpp"
#include "daemon/report/feature.hpp"
#include "daemon/report/messages.hpp"
#include "daemon/run/extension.hpp"
#include "daemon/run/run_context.hpp"
#include "daemon/upload/messages.hpp"
#include "db/run_store.hpp"
#include "db/store.hpp"

namespace sweepd {
namespace {

GatherReport gathering(const StateLayout& layout, const RunViewer& viewer, const RunRow& run) {
  // Named, since GCC 12 destroys a part that is two braces deep twice if a later part throws.
  const CompareRuns reading{{layout.database()}, run.id};
  return {reading, viewer.overview(run.id), viewer.findings(run)};
}

class Reporting : public RunExtension {
 public:
  explicit Reporting(const RunViewer& viewer) : viewer_(viewer) {}

  Async<> conclude(RunContext& context, RunEnding& ending) override {
    if (!ending.is_published) co_return;
    GatherReport request = gathering(context.host.layout, viewer_, context.run);
    request.is_ending = true;
    request.overview.state = viewer_.state_at_end(context.run.id);
    request.overview.ended_at = iso_time(unix_time());
    request.overview.held.reset();
    // They come later, and the page would show them as queued for ever.
    request.overview.sections.add(UploadsSection());
    try {
      const std::string page = co_await call_worker(request);
      ending.files.emplace("report.html", page);
    } catch (const Error& error) {
      context.warn(formatted("cannot write the report: {}", error.what()));
    }
  }

  /// A run's page gets what its follow-up has found, such as that its suspected loss is real.
  Async<> publish(RunContext& context, const RunEnding& /*ending*/) override {
    const std::optional<Alert> alert = context.store.alerts.find(context.spec.purpose.alert);
    RunId subject = context.spec.purpose.explained_run();
    if (subject == 0 && alert) subject = alert->raised_by;
    if (subject == 0 || context.is_cancelled()) co_return;
    const RunRow explained = context.store.runs.get(subject);
    if (explained.published.empty()) co_return;
    GatherReport request = gathering(context.host.layout, viewer_, explained);
    request.is_ending = true;
    RenewReport renewal{Path(explained.published) / "report.html", request.overview.submitted_at};
    try {
      renewal.page = co_await call_worker(request);
      co_await context.worker_for(renewal).answer();
    } catch (const Error& error) {
      context.warn(formatted("cannot write the report of run {} again: {}", explained.id, error.what()));
    }
  }

 private:
  const RunViewer& viewer_;
};

Async<std::string> answer_report(const AskReport& asked, const Call& /*call*/, Store& store,
                                 const StateLayout& layout, const RunViewer& viewer) {
  GatherReport request = gathering(layout, viewer, find_run(store, asked.run));
  request.metrics = asked.metric;
  if (asked.baseline_run) request.baseline_run = find_run(store, *asked.baseline_run).id;
  if (request.baseline_run == request.run) fail(Fault::kInput, "both are run {}; name it once", request.run);
  return call_worker(request);
}

Async<std::optional<FindingView>> answer_finding(const AskFinding& asked, const Call& /*call*/, Store& store,
                                                 const StateLayout& layout, const RunViewer& viewer) {
  const RunRow run = find_run(store, asked.run);
  if (!has_ended(run.state)) co_return std::nullopt;
  if (const std::optional<RunFindings> found = viewer.findings(run))
    co_return FindingView{std::nullopt, "search", found->answer};
  ReadFinding request;
  request.database = layout.database();
  request.run = run.id;
  request.with_past = true;
  co_return co_await call_worker(request);
}

Async<MetricsView> answer_metrics(const AskMetrics& /*request*/, const Call& /*call*/, const Host& host,
                                  const Holds& holds) {
  const TallyDatabase tallying{{host.layout.database()}};
  MetricsView facts = co_await call_worker(tallying);
  if (const auto hold = holds.shown()) {
    facts.held = sentence_of(*hold);
    facts.held_kind = hold->kind;
  }
  facts.disk_free = free_space(host.layout.root).value_or(0);
  facts.disk_reserve = host.settings().min_free_disk;
  if (const auto database = status_of(tallying.database))
    facts.database_size = static_cast<Bytes>(database->st_size);
  co_return facts;
}

std::string answer_dashboard_token(const AskDashboardToken& /*request*/, const Call& /*call*/,
                                   const StateLayout& layout) {
  std::string token(trim(read_file_if_present(layout.dashboard_token()).value_or("")));
  if (token.empty())
    replace_file(layout.dashboard_token(), token = random_token(), Durability::kOnDisk, 0600);
  return token;
}

}  // namespace

void install_report(Wiring& daemon) {
  daemon.extensions.add<Reporting>(daemon.viewer);
  daemon.commands.add(answer_dashboard_token, daemon.host.layout);
  daemon.commands.add(Lane::kReports, answer_report, daemon.store, daemon.host.layout, daemon.viewer);
  daemon.commands.add(Lane::kReports, answer_finding, daemon.store, daemon.host.layout, daemon.viewer);
  daemon.commands.add(Lane::kReports, answer_metrics, daemon.host, daemon.holds);
}

}  // namespace sweepd
