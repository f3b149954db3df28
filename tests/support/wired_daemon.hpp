#pragma once

#include "base/files.hpp"
#include "daemon/queue/wiring.hpp"
#include "tests/support/testing.hpp"

namespace sweepd {

/// Stands in for supervisors: each probe finds the next of `script`, and the last one stays.
class ScriptedLauncher : public Launcher {
 public:
  void launch(const StepSpec& /*spec*/, const Fd& /*host_claim*/) override { ++launches; }
  StepTraces probe(const Path& /*step*/) override { return script.at(std::min(probes++, script.size() - 1)); }
  Fd watch(const Path& /*step*/, bool /*until_record*/) override { return {}; }
  void stop(const Path& /*step*/) override { ++stops; }
  void hurry(const Path& /*step*/) override { ++hurries; }
  void kill(const Path& /*step*/) override { script = {{.started = true}}; }
  std::vector<ProcessId> end_remains(const Path& /*step*/) override {
    ++sweeps;
    return {};
  }

  std::vector<StepTraces> script;
  std::size_t probes = 0;
  int launches = 0;
  int stops = 0;
  int hurries = 0;
  int sweeps = 0;
};

/// The daemon's owners on a real database, with no socket and no process.
class WiredDaemon : public testing::Test {
 protected:
  static DaemonOptions options_in(const Path& root) {
    write_file(root / "host.yaml",
               formatted("containment: subreaper\nlimits: {{min_free_disk: 1KiB}}\npaths: {{lock: {}}}\n",
                         (root / "lock").string()));
    return {root / "host.yaml", root / "state"};
  }

  /// Runs the loop until the task ends.
  template <typename T>
  T finish(Async<T> task) {
    std::optional<T> result;
    daemon.loop.start(keep_result(std::move(task), result));
    daemon.loop.run();
    return std::move(result.value());
  }

  /// Does something once the daemon has brought a condition about.
  void when(std::function<bool()> condition, std::function<void()> action) {
    daemon.loop.start(react(std::move(condition), std::move(action)));
  }

  RunView submit(Json fields = Json::object()) {
    const Call call{own_identity(), -1, Request(encode_request("submit", std::move(fields)))};
    return finish(daemon.queue.add(new_run_of(call.request.as<NewRunRequest>(), call), {spec}, call));
  }

  void cancel(RunId run, bool is_forced = false) { finish(cancelling(run, is_forced)); }

  RunContext start_run() {
    const RunId id = submit().id;
    store.runs.mark_running(id);
    return {
        {daemon.host, store, daemon.changed, daemon.holds, daemon.caches, daemon.chores, daemon.supervisors},
        store.runs.get(id)};
  }

  TempFolder folder;
  Wiring daemon{options_in(folder / "."), std::make_unique<ScriptedLauncher>()};
  Store& store = daemon.store;
  ScriptedLauncher& launcher = dynamic_cast<ScriptedLauncher&>(daemon.supervisors.launcher());
  RunSpec spec = spec_of({"a", "b"});

 private:
  Async<bool> cancelling(RunId run, bool is_forced) {
    co_await daemon.queue.cancel(store.runs.get(run), is_forced);
    co_return true;
  }

  template <typename T>
  Async<> keep_result(Async<T> task, std::optional<T>& result) {
    result = co_await std::move(task);
    daemon.loop.stop();
  }

  Async<> react(std::function<bool()> condition, std::function<void()> action) {
    const Interest nothing_else;
    while (!condition()) co_await daemon.changed.wait(nothing_else);
    action();
  }
};

}  // namespace sweepd
