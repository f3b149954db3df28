#include "daemon/history/feature.hpp"
#include "daemon/history/history.hpp"
#include "daemon/history/sweep_pages.hpp"
#include "daemon/protocol/operations.hpp"

namespace sweepd {
namespace {

std::vector<ExportedRun> read_sweep_runs(const ReadSweepRuns& request) {
  Store store(request.database, ReadOnly());
  std::vector<ExportedRun> runs;
  for (const RunRow& run : runs_of_sweep(store, request)) {
    ExportedRun& exported = runs.emplace_back(ExportedRun{past_run(store, run)});
    const RunSpec spec = store.runs.spec(run.id);
    for (const Config& config : spec.configs)
      exported.variables[config.name] = shown_variables(spec.recipe_of(config.name), config);
    Json keys = Json::object();
    for (const JobSpec& job : spec.jobs) {
      for (const Cell& cell : job.cells) keys.update(flat_matrix(matrix_json(cell)));
    }
    for (const auto& item : keys.items()) exported.matrix_keys.push_back(item.key());
  }
  return runs;
}

}  // namespace

void add_history_operations(Operations& operations) {
  operations.add_verbatim(history_of_sweep);
  operations.add(read_sweep_cards);
  operations.add(read_sweep_page);
  operations.add(read_sweep_runs);
}

}  // namespace sweepd
