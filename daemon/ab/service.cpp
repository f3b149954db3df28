#include "daemon/ab/feature.hpp"
#include "daemon/ab/messages.hpp"
#include "daemon/queue/run_queue.hpp"
#include "daemon/queue/wiring.hpp"
#include "daemon/run/extension.hpp"

namespace sweepd {
namespace {

class AbDescriber : public RunDescriber {
 public:
  void describe_run(const RunRow& /*run*/, const RunSpec& spec, Sections& sections) override {
    if (spec.purpose.as<AbSpec>() != nullptr)
      sections.add(AbSection{AbSection::Refs{spec.config(kBaseConfig).ref, spec.config(kHeadConfig).ref}});
  }
};

Async<RunView> answer_ab(const SubmitAb& request, const Call& call, RunQueue& queue) {
  ReadAb reading;
  reading.ab = request.ab;
  return queue.submit(request, call, std::move(reading));
}

}  // namespace

void install_ab(Wiring& daemon) {
  daemon.describers.add<AbDescriber>();
  daemon.commands.add(Lane::kSubmissions, answer_ab, daemon.queue);
}

}  // namespace sweepd
