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
    const auto* ab = spec.purpose.as<AbSpec>();
    if (ab == nullptr) return;
    AbSection::Refs refs{
        .base = spec.config(kBaseConfig).ref, .head = spec.configs.back().ref, .edited = ab->edited};
    for (const Config& config : spec.configs) refs.sides[config.name] = config.ref;
    sections.add(AbSection{refs});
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
