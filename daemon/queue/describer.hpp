#pragma once

#include "daemon/api/views.hpp"
#include "daemon/protocol/registry.hpp"
#include "db/run_store.hpp"

namespace sweepd {

// NOLINTBEGIN(misc-unused-parameters): the names document the calls.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"
/// What a feature adds to the views of runs and of the queue.
class RunDescriber : public Interface {
 public:
  virtual void describe_run(const RunRow& run, const RunSpec& spec, Sections& sections) {}
  /// Only for a run that is running.
  virtual void describe_progress(Progress& progress) {}
  virtual void describe_queue(Sections& sections) {}
  /// Nothing unless the run is a search of this feature's, whose answer stands in for a comparison.
  virtual std::optional<RunFindings> findings_of(const RunRow& run) { return std::nullopt; }
};
#pragma GCC diagnostic pop
// NOLINTEND(misc-unused-parameters)

using RunDescribers = Registry<RunDescriber>;

}  // namespace sweepd
