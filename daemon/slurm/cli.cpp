#include "base/json.hpp"
#include "base/table.hpp"
#include "daemon/api/views.hpp"
#include "daemon/run_cli/presenter.hpp"
#include "daemon/slurm/feature.hpp"
#include "daemon/slurm/messages.hpp"

namespace sweepd {
namespace {

class SlurmJobs : public Presenter {
 public:
  void present(const RunView& run, Presentation& shown) override {
    Table table({"SLURM JOB", "STATE", "NODE", "REASON"});
    for (const AllocationView& one : run.sections.get<AllocationsSection>().allocations)
      table.add({one.job_id ? std::to_string(*one.job_id) : "", one.state, one.node.value_or(""),
                 one.reason.value_or("")});
    if (!table.empty()) shown.above += table.text() + "\n";
  }
};

}  // namespace

void add_slurm_presenter(Presenters& presenters) { presenters.add<SlurmJobs>(); }

}  // namespace sweepd
