#include "runners/supervisor/supervisor_program.hpp"

#include <fcntl.h>
#include <unistd.h>
#include <cstdio>

#include "base/json.hpp"
#include "runners/launcher.hpp"
#include "runners/supervisor/supervisor.hpp"

namespace sweepd {

int run_supervisor_program(int argc) try {
  if (argc != 2 || fcntl(kSupervisorLockFd, F_SETFD, FD_CLOEXEC) != 0) {
    fail(Fault::kInput, "this program is started by sweepd; use sweepctl");
  }
  fcntl(kSupervisorClaimFd, F_SETFD, FD_CLOEXEC);
  const auto spec = parse_json(read_up_to(STDIN_FILENO, kGiB, "the step")).get<StepSpec>();
  if (spec.version != kStepVersion) fail(Fault::kFailure, "sweepd is another version; restart it");
  supervise(spec);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "sweepd-supervisor: %s\n", error.what());
  return 1;
}

}  // namespace sweepd
