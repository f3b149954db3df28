#include "runners/gpu/process_owner.hpp"

#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "base/process_handle.hpp"
#include "base/text.hpp"
#include "runners/host/container.hpp"
#include "runners/local/processes.hpp"
#include "sweeps/spec/series_rules.hpp"

namespace sweepd {
namespace {

const Strings& resident_names() {
  static const Strings names{"nvidia-cuda-mps-server",
                             "Xorg",
                             "Xwayland",
                             "kwin_*",
                             "plasmashell",
                             "gnome-shell",
                             "mutter*",
                             "gnome-remote-desktop-daemon",
                             "cinnamon",
                             "sway",
                             "weston",
                             "Hyprland",
                             "cosmic-comp"};
  return names;
}

/// The driver gives a path, and for some programs their arguments too.
bool has_name_in(const GpuProcess& process, const Strings& patterns) {
  const std::string program = Path(process.name.substr(0, process.name.find(' '))).filename();
  return std::ranges::any_of(patterns, [&](const std::string& pattern) {
    return matches_name(pattern, process.name) || matches_name(pattern, program);
  });
}

/// Ancestry covers a process that has lost its mark, as under sudo or gVisor.
bool is_of_steps(pid_t pid, const std::vector<OwnStep>& steps) {
  const std::vector<pid_t> ancestors = ancestors_of(pid);
  return std::ranges::any_of(steps, [&](const OwnStep& step) {
    return has_mark(pid, step.mark) || std::ranges::count(ancestors, step.supervisor) > 0;
  });
}

bool has_container_client(const OwnStep& step) {
  return std::ranges::any_of(descendants_of(step.supervisor), [](const ProcessId& process) {
    return is_one_of(process.name, {"docker", "docker-compose", "podman", "nerdctl", "ctr"});
  });
}

ProcessFacts facts_about(pid_t pid, const GpuChoice& choice) {
  ProcessFacts facts{.exists = is_unreaped(pid), .are_ids_in_doubt = is_in_container()};
  if (!facts.exists) return facts;
  // The driver lists the processes of all of a card's MIG devices together. Daemons take turns, so any
  // marked one is a neighbouring slot's.
  facts.is_of_run = is_of_steps(pid, choice.own_steps) || (choice.is_shared && is_marked(pid));
  facts.may_be_of_runs_container = !facts.is_of_run && namespace_depth(pid) > namespace_depth(getpid()) &&
                                   std::ranges::any_of(choice.own_steps, has_container_client);
  return facts;
}

}  // namespace

Owner judge_owner(const GpuProcess& process, const ProcessFacts& facts, const Strings& allowed) {
  if (process.pid <= 0) return Owner::kNobody;
  if (facts.is_of_run) return Owner::kRun;
  if (has_name_in(process, allowed)) return Owner::kAllowed;
  if (has_name_in(process, resident_names())) return Owner::kResident;
  if (facts.may_be_of_runs_container) return Owner::kUnknown;
  // gVisor lists all of its sandbox's work as that of the first process.
  if (process.pid == 1 && facts.are_ids_in_doubt) return Owner::kUnknown;
  // The name comes from our /proc, so a process that has one was here a moment ago.
  if (!facts.exists && (facts.are_ids_in_doubt || process.name.empty())) return Owner::kUnknown;
  return Owner::kStranger;
}

Owner owner_of(const GpuProcess& process, const GpuChoice& choice, const HostAccess& host) {
  return judge_owner(process, facts_about(process.pid, choice), host.allowed_processes);
}

}  // namespace sweepd
