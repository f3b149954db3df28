#include "runners/host/gpu_doctor.hpp"

#include "base/text.hpp"
#include "runners/gpu/card_events.hpp"
#include "runners/gpu/process_owner.hpp"
#include "runners/host/container.hpp"
#include "runners/host/validity.hpp"

namespace sweepd {
namespace {

/// Only the host's administrator can read its log, reset a card or reboot.
std::string remedy_for_fault(const std::string& on_own_host) {
  return is_in_container()
             ? "start the container again, on another host if you can, and tell whoever runs this one"
             : "look for Xid errors in dmesg; " + on_own_host;
}

Finding examine_processes(const DoctorRequest& request, const CardState& card,
                          const std::vector<GpuProcess>& processes) {
  const std::string check = formatted("gpu{}-processes", card.index);
  Strings strangers;
  Strings tolerated;
  for (const GpuProcess& process : processes) {
    if (process.gpu != card.uuid) continue;
    const Owner owner = owner_of(process, {}, request.host);
    if (owner == Owner::kNobody)
      return {check, Health::kNote, "the driver does not list them here",
              "keep others off this card; sweepd can only wait until it is idle"};
    const bool may_stay = owner == Owner::kAllowed || owner == Owner::kResident;
    if (may_stay) {
      tolerated.push_back(describe(process));
    } else {
      strangers.push_back(describe(process));
    }
  }
  if (strangers.empty())
    return {check, Health::kOk, tolerated.empty() ? "none" : "none but " + join_some(tolerated, 5)};
  return finding_that(request.is_busy, check, join_some(strangers, 5), Health::kWarning,
                      is_in_container()
                          ? "GPU tasks wait for them; end those that are yours, or choose another card"
                          : "GPU tasks wait for them; end them, or name them in the host file's gpus.allow");
}

std::vector<Finding> examine_card(const DoctorRequest& request, const CardState& card,
                                  const std::vector<GpuProcess>& processes) {
  const std::string name = formatted("gpu{}", card.index);
  if (!card.fault.empty())
    return {{name, Health::kError, card.fault, remedy_for_fault("reset the card, or reboot")}};
  Validity validity;
  validity.take_sample({.index = card.index}, card.sample);
  const Strings slowdowns = validity.disturbances();
  std::string throttling = card.has_reasons ? "none" : "not reported";
  if (!slowdowns.empty()) throttling = join(slowdowns, "; ");
  return {{name, Health::kOk, card.description},
          tunable(name + "-persistence", card.is_persistent,
                  request.defaults.gpu_persistence == true || request.defaults.gpu_clocks.any(),
                  card.is_persistent ? "enabled" : "disabled", "gpu_persistence: true"),
          tunable(name + "-clocks", !card.is_clock_default, request.defaults.gpu_clocks.any(),
                  card.clock.empty() ? "no application clock is set"
                                     : formatted("the application clock is {} MHz", card.clock),
                  "gpu_clocks: {graphics: MHZ}"),
          finding_that(slowdowns.empty(), name + "-throttling", throttling, Health::kWarning,
                       is_in_container() ? "choose another card, or another host"
                                         : "check its cooling and its power supply"),
          examine_processes(request, card, processes)};
}

Finding examine_kernel_log(const HostAccess& host) {
  const bool is_readable = CardEvents(host).is_readable();
  return finding_that(
      is_readable, "gpu-errors",
      is_readable ? "Xid errors are seen"
                  : "Xid errors go unseen, as sweepd may not read " + host.kernel_log.string(),
      Health::kNote,
      is_in_container() ? "a card that is lost or has an ECC error is still noticed; for the rest, "
                          "give the container /dev/kmsg and CAP_SYSLOG"
                        : "install the systemd service");
}

}  // namespace

std::vector<Finding> examine_gpus(const DoctorRequest& request) try {
  const auto backend = gpu_backend(request.host);
  const CardList list = backend->why_absent().empty() ? backend->list() : CardList();
  if (list.cards.empty() && list.lost.empty())
    return {{"gpu", Health::kNote, "no GPU was found",
             is_in_container() ? "for GPU sweeps, start the container with a GPU, or set paths.nvidia_smi"
                               : "for GPU sweeps, install NVIDIA's driver, or set paths.nvidia_smi"}};
  std::vector<Finding> findings;
  if (!list.lost.empty())
    findings.push_back(
        {"gpu", Health::kError, join(list.lost, "; "), remedy_for_fault("reset the card, or reboot")});
  const std::vector<GpuProcess> processes = backend->processes({});
  for (const CardState& card : backend->inspect()) append(findings, examine_card(request, card, processes));
  findings.push_back(examine_kernel_log(request.host));
  return findings;
} catch (const DriverNotFound& fault) {
  return {{"gpu", Health::kError, fault.what(), DriverNotFound::kRemedy}};
} catch (const Error& error) {
  return {{"gpu", Health::kError, error.what(), remedy_for_fault("reload the driver, or reboot")}};
}

}  // namespace sweepd
