#include <poll.h>
#include <unistd.h>

#include "base/clock.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "daemon/commands/commands.hpp"
#include "daemon/views.hpp"
#include "runners/step_log.hpp"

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

/// What a follower shows, apart from events and the clock.
std::string situation_of(Daemon& daemon, const RunRow& run) {
  const bool is_ours = daemon.current_step && daemon.current_step->run == run.id;
  return formatted("{} {} {}", name_of(run.state), is_ours ? daemon.current_step->id : 0,
                   dump_json(held_view(daemon)));
}

bool is_wanted_step(const Request& request, const StepRow& step) {
  return (!request.has("config") || request.text("config") == step.config) &&
         (!request.has("job") || request.text("job") == step.job);
}

}  // namespace

Async<Json> handle_status(const Call& call) {
  Daemon& daemon = call.daemon;
  if (call.request.has("run")) co_return run_view(daemon, call.run().id);
  Json queue = Json::array();
  for (const RunRow& run : daemon.store.runs.queue(kMostRows)) queue.push_back(progress_view(daemon, run));
  Json status{{"version", SWEEPD_VERSION},       {"pid", getpid()},
              {"state_dir", daemon.layout.root}, {"paused", daemon.store.runs.pause().has_value()},
              {"held", held_view(daemon)},       {"queue", std::move(queue)},
              {"outbox", outbox_view(daemon)}};
  co_return status;
}

Async<Json> handle_list(const Call& call) {
  const auto most =
      static_cast<int>(std::min<std::int64_t>(call.request.integer("limit", kMostRows), kMostRows));
  Json runs = Json::array();
  for (const RunRow& run : call.daemon.store.runs.list(call.request.integer("before", INT64_MAX), most))
    runs.push_back(run_summary(run));
  co_return runs;
}

Async<Json> handle_watch(const Call& call) {
  Daemon& daemon = call.daemon;
  RunStore& runs = daemon.store.runs;
  RunRow run = call.run();
  const std::int64_t after = call.request.integer("after", runs.last_event(run.id));
  const auto has_news = [&] {
    return runs.last_event(run.id) > after || situation_of(daemon, run) != call.request.text("situation");
  };
  for (const Stopwatch clock; !has_ended(run.state) && !has_hung_up(call.caller.connection);
       run = runs.get(run.id)) {
    const Seconds quiet_left = kWatchInterval - clock.elapsed();
    if (has_news() && (quiet_left <= Seconds::zero() || !call.request.has("situation"))) break;
    const Interest change{.hung_up = call.caller.connection,
                          .timeout = has_news() ? std::optional(quiet_left) : std::nullopt};
    co_await daemon.changed.wait(change);
  }
  Json reply = progress_view(daemon, run);
  reply.update({{"situation", situation_of(daemon, run)}, {"after", after}, {"events", Json::array()}});
  for (const Event& event : runs.events_after(run.id, after, kMostRows)) {
    reply["events"].push_back({{"warning", event.is_warning}, {"text", event.text}});
    reply["after"] = event.id;
  }
  reply["done"] = has_ended(run.state) && reply["after"] >= runs.last_event(run.id);
  co_return reply;
}

Async<Json> handle_logs(const Call& call) {
  Daemon& daemon = call.daemon;
  const Request& request = call.request;
  const RunRow run = call.run();
  if (run.files_removed)
    fail(Fault::kFailure, "gc has removed the logs of run {}; its results remain", run.id);
  StepId next = request.integer("step");
  auto offset = static_cast<Bytes>(request.integer("offset"));
  if (request.has("tail") && offset == 0) {
    const Bytes length = log_length(daemon.layout.step(run.id, next));
    offset = length - std::min(length, static_cast<Bytes>(request.integer("tail")));
  }
  if (next == 0 && request.has("config"))
    std::ignore = daemon.store.runs.spec(run.id).config(request.text("config"));
  if (next == 0 && request.has("job")) std::ignore = daemon.store.runs.spec(run.id).job(request.text("job"));

  Json pieces = Json::array();
  Bytes size = 0;
  const std::vector<StepRow> steps = daemon.store.steps.list(run.id, next, 200);
  bool has_more = !steps.empty();
  for (const StepRow& step : steps) {
    if (step.id != next) offset = 0;
    next = step.id;
    const Path folder = daemon.layout.step(run.id, step.id);
    const bool is_growing = step.is_open && request.flag("follow") && !is_present(folder / kStepExitFile);
    for (LogChunk chunk; is_wanted_step(request, step) && size < kMostLogBytes &&
                         !(chunk = read_log(folder, offset, kMostLogBytes)).data.empty();) {
      pieces.push_back({{"step", step.id},
                        {"title", step.title},
                        {"config", step.config},
                        {"job", step.job},
                        {"data", to_base64(chunk.data)}});
      size += chunk.data.size();
      offset = chunk.next_offset;
    }
    if (size >= kMostLogBytes) break;
    has_more = !is_growing;
    if (is_growing) break;
    next = step.id + 1;
    offset = 0;
  }
  Json reply{{"run", run.id},    {"pieces", std::move(pieces)},  {"step", next}, {"offset", offset},
             {"more", has_more}, {"ended", has_ended(run.state)}};
  co_return reply;
}

Async<Json> handle_results(const Call& call) {
  const Request& request = call.request;
  const RunId id = call.run().id;
  const MeasurementCursor after{request.integer("task"), request.integer("attempt"),
                                request.integer("position", -1)};
  const std::vector<MeasurementRow> rows = call.daemon.store.measurements.page(
      id, after, request.flag("main"), kMostRows, request.flag("all_attempts"));
  Json reply{{"run", id}, {"measurements", Json::array()}, {"next", nullptr}};
  const VariedSettings varied = call.daemon.store.settings.of_runs({id});
  for (const MeasurementRow& row : rows) reply["measurements"].push_back(measurement_view(row, varied));
  if (rows.size() == kMostRows)
    reply["next"] = {{"task", rows.back().cursor.task},
                     {"attempt", rows.back().cursor.attempt},
                     {"position", rows.back().cursor.position}};
  co_return reply;
}

Async<Json> handle_monitor(const Call& call) {
  constexpr int kMostAttempts = 20;
  const RunRow run = call.run();
  Json reply{{"run", run.id}, {"attempts", Json::array()}};
  for (const TaskRow& attempt :
       call.daemon.store.tasks.attempts(run.id, call.request.integer("after"), kMostAttempts))
    reply["attempts"].push_back(attempt_view(call.daemon, run, attempt));
  co_return reply;
}

}  // namespace sweepd
