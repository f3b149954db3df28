#pragma once

#include <optional>
#include <set>

#include "base/text.hpp"
#include "daemon/core/loop.hpp"
#include "daemon/protocol/layout.hpp"
#include "daemon/run/run_context.hpp"
#include "db/run_store.hpp"
#include "db/step_store.hpp"
#include "db/store.hpp"
#include "envmgr/environment.hpp"
#include "runners/step.hpp"
#include "sweeps/spec/spec.hpp"

namespace sweepd {

struct ReadyEnvironment {
  Environment environment;
  std::optional<std::int64_t> row;
  int generation = 0;  ///< Of the cache, when it was last checked.
};

/// Gets a run's environments ready ahead of their tasks. A config that cannot be built fails its own
/// tasks only. Nothing here is under way while a task runs.
class RunEnvironments {
 public:
  explicit RunEnvironments(RunContext& context) : context_(context) {}

  /// For an executor whose tasks run in several of them at the same time.
  void expect_use_together() { are_used_together_ = true; }
  /// Waits for the steps that an earlier daemon launched, and stores their outcomes.
  Async<> adopt();

  /// Resolves every config that has tasks queued, so that a mistake shows before the first of them.
  Async<> resolve_all();

  /// Builds these configs' environments, in order and in parallel, for as long as the cache can hold them
  /// together. Returns how many it holds, if that is not all.
  Async<std::optional<std::size_t>> build_ahead(Strings configs);

  /// Null if it is not built, or may have changed since it was checked.
  [[nodiscard]] const ReadyEnvironment* find(const std::string& config) const;
  /// Whether find() has each of them, as it must before their group starts.
  [[nodiscard]] bool has_all(const Strings& configs) const;
  /// Checks or builds the one that the next task needs.
  Async<> provide(std::string config);

  /// The same for several that must be in the cache together, whatever its limit.
  Async<> provide_together(Strings configs);
  /// Brings the cache back under its limit, now that the run needs nothing in it.
  Async<> finish();

 private:
  [[nodiscard]] bool needs_work(const std::string& config) const;
  [[nodiscard]] StepRow launch(const std::string& config, bool build, bool is_alone) const;
  void doubt_builds_in_place(const std::string& built_last);
  Async<> prepare(Strings configs, bool build, Strings keep);
  /// False if the step must be repeated.
  bool store_outcome(const StepRow& step, const std::optional<ExitRecord>& record);
  void store_reply(const std::string& config, const EnvReply& reply);
  void fail_config(const std::string& config, const std::string& reason);
  Async<> trim(Bytes limit, Strings keep);

  RunContext& context_;
  std::map<std::string, ReadyEnvironment> ready_;
  std::set<std::string> failed_;
  std::map<std::string, int> setbacks_;
  Strings window_keys_;
  Bytes expected_size_ = 0;
  bool are_used_together_ = false;
  bool cache_grew_ = false;
  bool ran_out_of_space_ = false;
  bool is_over_limit_ = false;
};

/// The request that resolves or builds one config of a run, without the submitter's secrets.
EnvRequest environment_request(const StateLayout& layout, Store& store, const RunRow& run,
                               const RunSpec& spec, const std::string& config);

}  // namespace sweepd
