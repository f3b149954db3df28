#include "base/text.hpp"
#include "daemon/queue/wiring.hpp"
#include "daemon/slots/feature.hpp"
#include "daemon/slots/messages.hpp"
#include "daemon/slots/slot_executor.hpp"

namespace sweepd {
namespace {

class InSlots : public RunExtension {
 public:
  std::unique_ptr<Executor> executor_for(RunContext& context, RunEnvironments& environments,
                                         const Planner& planner) override {
    return context.spec.slot_sizes().empty()
               ? nullptr
               : make_slot_executor(context, environments, planner.needs_one_host());
  }

  Async<> conclude(RunContext& context, RunEnding& /*ending*/) override {
    if (context.spec.slot_sizes().empty() || context.spec.purpose.traits().compares_across_rounds ||
        context.is_cancelled())
      co_return;
    const FindCrowding request{{context.host.layout.database()}, context.run.id};
    const Strings warnings = co_await call_worker(request);
    for (const std::string& warning : warnings) context.warn_once(warning);
  }
};

class SlotsDescriber : public RunDescriber {
 public:
  explicit SlotsDescriber(StepStore& steps) : steps_(steps) {}

  void describe_progress(Progress& progress) override {
    const std::vector<StepRow> open = steps_.open_steps(progress.id);
    const auto busy = std::count_if(open.begin(), open.end(), [](const StepRow& step) {
      return step.kind == StepKind::kAttempt && !step.gpus.empty();
    });
    if (busy < 2 || !progress.activity) return;
    progress.activity = formatted("{}, and {} more on other GPUs", *progress.activity, busy - 1);
    if (progress.time_left) *progress.time_left /= static_cast<double>(busy);
  }

 private:
  StepStore& steps_;
};

}  // namespace

void install_slots(Wiring& daemon) {
  daemon.extensions.add<InSlots>();
  daemon.describers.add<SlotsDescriber>(daemon.store.steps);
}

}  // namespace sweepd
