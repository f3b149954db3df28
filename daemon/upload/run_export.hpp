#pragma once

#include <functional>
#include <set>

#include "base/fd.hpp"
#include "daemon/protocol/layout.hpp"
#include "db/database.hpp"
#include "db/run_store.hpp"
#include "db/store.hpp"
#include "db/task_store.hpp"
#include "results/identity/settings.hpp"
#include "results/measurement.hpp"
#include "sweeps/spec/spec.hpp"
#include "sweeps/spec/states.hpp"

namespace sweepd {

class SentWhole;

/// A run as it leaves the host. This process has the daemon's rights, so the run's files are opened with
/// its owner's.
class RunExport {
 public:
  RunExport(const Path& state_dir, RunId id);

  /// The tasks whose numbers may be shown to others: not the disturbed ones.
  std::vector<TaskRow> measured_tasks();
  /// Whether its result files came from a user, and so keep their own names.
  [[nodiscard]] bool holds_files_as_given() const { return spec.purpose.traits().launches_are_files; }
  [[nodiscard]] Path output_of(const TaskRow& task) const {
    return layout.output(run.submitter.identity.uid, run.id, task.attempt);
  }
  /// The regular files at any depth, relative to the folder.
  [[nodiscard]] Strings files_in(const Path& folder) const;
  /// Those of a task's output. None unless they have been checked for secrets.
  [[nodiscard]] Strings files_of(const TaskRow& task) const {
    return task.result.has_output ? files_in(output_of(task)) : Strings();
  }
  [[nodiscard]] Fd open(const Path& file) const;
  /// The task's sound result files with this extension. `visit` gets each one's name and text.
  void for_each_result_file(
      const TaskRow& task, std::string_view extension,
      const std::function<void(const std::string& name, const std::string& text)>& visit) const;
  /// Those that were not sent whole, each under its full variant.
  void for_each_measurement(const TaskRow& task, const SentWhole& whole,
                            const std::function<void(const Measurement&)>& visit);
  /// Tells this run from any other, on any host.
  [[nodiscard]] std::string token() const;
  [[nodiscard]] bool is_partial() const { return run.state != RunState::kSucceeded; }

  const StateLayout layout;
  Store store;
  const RunRow run;
  const RunSpec spec;

 private:
  const VariedSettings varied_ = store.settings.of_run(run.id);
};

/// Remembers the measurements of files that are sent whole, so that they are not sent again one by one.
class SentWhole {
 public:
  /// Reads a file as the run did. False, and nothing is remembered, unless it is sound and of that format.
  bool add_file(const std::string& name, const std::string& text, std::string_view format);
  [[nodiscard]] bool has(const Measurement& measurement) const;

 private:
  std::set<std::size_t> hashes_;
};

}  // namespace sweepd
