
#include <poll.h>

#include "base/clock.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "daemon/api/messages.hpp"
#include "daemon/api/views.hpp"
#include "daemon/core/commands.hpp"
#include "daemon/core/loop.hpp"
#include "daemon/protocol/layout.hpp"
#include "daemon/protocol/message.hpp"
#include "daemon/protocol/wire.hpp"
#include "daemon/queue/active_runs.hpp"
#include "daemon/queue/feature.hpp"
#include "daemon/queue/run_viewer.hpp"
#include "daemon/queue/wiring.hpp"
#include "db/measurement_store.hpp"
#include "db/run_store.hpp"
#include "db/step_store.hpp"
#include "db/store.hpp"
#include "results/identity/settings.hpp"
#include "runners/step.hpp"
#include "runners/step_log.hpp"
#include "sweeps/spec/states.hpp"

namespace sweepd {
namespace {

// Each reply is bounded, so that none keeps the loop from other work for long.
constexpr int kMostRows = 2000;
constexpr Bytes kMostLogBytes = 256 * kKiB;
/// Followers of a run of very short tasks are told in batches.
constexpr Seconds kWatchInterval{0.1};

bool has_hung_up(int connection) {
  pollfd state{connection, 0, 0};
  return poll(&state, 1, 0) != 0;
}

/// `status` is two requests under one name.
struct ShowEither {
  static constexpr auto kName = ShowRun::kName;
  using Reply = Response;
  std::optional<RunName> run;
  SWEEPD_FIELDS(run);
};

Response answer_status(const ShowEither& request, const Call& /*call*/, Store& store,
                       const RunViewer& viewer) {
  return request.run ? answer_of(viewer.view(find_run(store, *request.run).id))
                     : answer_of(viewer.queue(kMostRows));
}

std::vector<RunSummary> answer_list(const ListRuns& request, const Call& /*call*/, RunStore& runs) {
  const auto most = static_cast<int>(std::min<std::int64_t>(request.limit.value_or(kMostRows), kMostRows));
  std::vector<RunSummary> listed;
  for (const RunRow& run : runs.list(request.before.value_or(INT64_MAX), most))
    listed.push_back(summary_of(run));
  return listed;
}

Async<RunNews> answer_watch(const WatchRun& request, const Call& call, Store& store, Signal& changed,
                            const ActiveRuns& active, const RunViewer& viewer) {
  RunStore& runs = store.runs;
  RunRow run = find_run(store, request.run);
  const std::int64_t after = request.after.value_or(runs.last_event(run.id));
  // What a follower shows, apart from events and the clock.
  const auto situation = [&] {
    const StepRow* step = active.step_of(run.id);
    return formatted("{} {} {}", name_of(run.state), step != nullptr ? step->id : 0,
                     dump_json(viewer.pause().held));
  };
  const auto has_news = [&] { return runs.last_event(run.id) > after || situation() != request.situation; };
  for (const Stopwatch clock; !has_ended(run.state) && !has_hung_up(call.connection);
       run = runs.get(run.id)) {
    const Seconds quiet_left = kWatchInterval - clock.elapsed();
    if (has_news() && (quiet_left <= Seconds::zero() || !request.situation)) break;
    const Interest change{.hung_up = call.connection,
                          .timeout = has_news() ? std::optional(quiet_left) : std::nullopt};
    co_await changed.wait(change);
  }
  RunNews news{viewer.progress(run), situation(), after};
  for (const Event& event : runs.events_after(run.id, after, kMostRows)) {
    news.events.push_back({event.text, event.is_warning, event.is_start});
    news.after = event.id;
  }
  news.done = has_ended(run.state) && news.after >= runs.last_event(run.id);
  co_return news;
}

LogPage answer_logs(const ReadLogs& request, const Call& /*call*/, Store& store, const StateLayout& layout) {
  const RunRow run = find_run(store, request.run);
  if (run.presence != Presence::kOwn)
    fail(Fault::kFailure, "run {} was measured on another host, and its logs stayed there", run.id);
  if (run.files_removed)
    fail(Fault::kFailure, "gc has removed the logs of run {}; its results remain", run.id);
  auto offset = static_cast<Bytes>(request.offset);
  if (request.tail && offset == 0) {
    const Bytes length = log_length(layout.step(run.id, request.step));
    offset = length - std::min(length, static_cast<Bytes>(*request.tail));
  }
  if (request.step == 0 && request.config) std::ignore = store.runs.spec(run.id).config(*request.config);
  if (request.step == 0 && request.job) std::ignore = store.runs.spec(run.id).job(*request.job);
  const std::vector<StepRow> steps = store.steps.list(run.id, request.step, 200);
  LogPage page{.run = run.id, .step = request.step, .more = !steps.empty(), .ended = has_ended(run.state)};
  Bytes size = 0;
  for (const StepRow& step : steps) {
    if (step.id != page.step) offset = 0;
    page.step = step.id;
    const Path folder = layout.step(run.id, step.id);
    const bool is_wanted =
        request.config.value_or(step.config) == step.config && request.job.value_or(step.job) == step.job;
    const bool is_growing = step.is_open && request.follow && !is_present(folder / kStepExitFile);
    for (LogChunk chunk; is_wanted && size < kMostLogBytes &&
                         !(chunk = read_log(folder, offset, kMostLogBytes)).data.empty();) {
      page.pieces.push_back({{step.id, step.title, step.config, step.job}, to_base64(chunk.data)});
      size += chunk.data.size();
      offset = chunk.next_offset;
    }
    if (size >= kMostLogBytes) break;
    page.more = !is_growing;
    if (is_growing) break;
    page.step = step.id + 1;
    offset = 0;
  }
  page.offset = static_cast<std::int64_t>(offset);
  return page;
}

ResultsPage answer_results(const ReadResults& request, const Call& /*call*/, Store& store) {
  ResultsPage page{find_run(store, request.run).id};
  const std::vector<MeasurementRow> rows =
      store.measurements.page(page.run, {request.task, request.attempt, request.position.value_or(-1)},
                              request.main, kMostRows, request.all_attempts);
  const VariedSettings varied = store.settings.of_run(page.run);
  for (const MeasurementRow& row : rows) page.measurements.push_back(measurement_view(row, varied));
  if (rows.size() == kMostRows)
    page.next = {rows.back().cursor.task, rows.back().cursor.attempt, rows.back().cursor.position};
  return page;
}

}  // namespace

void install_read_service(Wiring& daemon) {
  daemon.commands.add(answer_status, daemon.store, daemon.viewer);
  daemon.commands.add(answer_list, daemon.store.runs);
  daemon.commands.add(answer_watch, daemon.store, daemon.changed, daemon.active, daemon.viewer);
  daemon.commands.add(answer_logs, daemon.store, daemon.host.layout);
  daemon.commands.add(answer_results, daemon.store);
}

}  // namespace sweepd
