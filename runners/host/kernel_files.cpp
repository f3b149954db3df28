#include "runners/host/kernel_files.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "runners/host/container.hpp"

namespace sweepd {
namespace {

CpuList cpus_in_file(const Path& file) {
  return parse_cpu_list(read_setting(file).value_or("")).value_or(CpuList());
}

std::optional<int> cpu_number(std::string_view name) {
  const auto number = name.starts_with("cpu") ? parse_integer(name.substr(3)) : std::nullopt;
  return number ? std::optional(static_cast<int>(*number)) : std::nullopt;
}

}  // namespace

std::optional<std::string> read_setting(const Path& file) try {
  const Fd opened = try_open_file(file, O_RDONLY | O_NONBLOCK);
  if (!opened) return std::nullopt;
  return std::string(trim(read_up_to(opened.get(), 4 * kMiB, file)));
} catch (const Error&) {
  return std::nullopt;  // The files of an offline CPU open, and then refuse to be read.
}

void write_setting(const Path& file, const std::string& value) {
  if (const Fd opened = try_open_file(file, O_WRONLY | O_TRUNC | O_NONBLOCK);
      !opened || !try_write_all(opened.get(), value + "\n")) {
    const int error = errno;
    fail(Fault::kFailure, "cannot write {} to {}: {}{}", value, file.string(), errno_text(error),
         error == EACCES || error == EPERM || error == EROFS ? "; " + why_tuning_is_denied() : "");
  }
  // cpufreq applies a new limit a moment later.
  for (int tries = 0; tries < 50; ++tries) {
    if (read_setting(file) == value) return;
    usleep(10'000);
  }
  fail(Fault::kFailure, "{} reads '{}' after {} was written to it", file.string(),
       one_line(read_setting(file).value_or(""), 60), value);
}

Path cpu_root(const HostAccess& host) { return host.sysfs / "devices/system/cpu"; }

Path cpu_file(const HostAccess& host, int cpu, const std::string& relative) {
  return cpu_root(host) / formatted("cpu{}", cpu) / relative;
}

CpuList present_cpus(const HostAccess& host) {
  CpuList cpus;
  for (const std::string& name : list_folder(cpu_root(host))) {
    if (const auto cpu = cpu_number(name)) cpus.insert(*cpu);
  }
  return cpus;
}

CpuList online_cpus(const HostAccess& host) {
  CpuList cpus = present_cpus(host);
  std::erase_if(cpus, [&](int cpu) { return read_setting(cpu_file(host, cpu, "online")) == "0"; });
  return cpus;
}

CpuList sibling_cpus(const HostAccess& host) {
  const CpuList online = online_cpus(host);
  CpuList siblings;
  for (const int cpu : online) {
    const CpuList core = cpus_in_file(cpu_file(host, cpu, "topology/thread_siblings_list"));
    if (std::any_of(core.begin(), core.end(),
                    [&](int other) { return other < cpu && online.contains(other); }))
      siblings.insert(cpu);
  }
  return siblings;
}

std::vector<CpuList> cores_of(const HostAccess& host, CpuList cpus) {
  std::vector<CpuList> cores;
  while (!cpus.empty()) {
    CpuList& core = cores.emplace_back(CpuList{cpus.extract(cpus.begin()).value()});
    const std::string siblings =
        read_setting(cpu_file(host, *core.begin(), "topology/thread_siblings_list")).value_or("");
    for (const int sibling : parse_cpu_list(siblings).value_or(CpuList())) core.insert(cpus.extract(sibling));
  }
  return cores;
}

CpuList cpus_of_node(const HostAccess& host, int node) {
  return cpus_in_file(host.sysfs / formatted("devices/system/node/node{}/cpulist", node));
}

std::set<std::string> cpu_values(const HostAccess& host, const CpuList& cpus, const std::string& relative) {
  std::set<std::string> values;
  for (const int cpu : cpus) {
    if (const auto value = read_setting(cpu_file(host, cpu, relative))) values.insert(*value);
  }
  return values;
}

std::optional<TurboSwitch> find_turbo_switch(const HostAccess& host) {
  for (const TurboSwitch& candidate : {TurboSwitch{cpu_root(host) / "intel_pstate/no_turbo", "0", "1"},
                                       TurboSwitch{cpu_root(host) / "cpufreq/boost", "1", "0"}}) {
    if (is_present(candidate.file)) return candidate;
  }
  return std::nullopt;
}

std::optional<bool> is_turbo_on(const HostAccess& host) {
  const auto turbo = find_turbo_switch(host);
  return turbo ? std::optional(read_setting(turbo->file) == turbo->on) : std::nullopt;
}

bool is_smt_on(const HostAccess& host) {
  if (is_one_of(read_setting(cpu_root(host) / "smt/control").value_or(""), {"off", "forceoff"})) return false;
  return read_setting(cpu_root(host) / "smt/active") == "1" || !sibling_cpus(host).empty();
}

bool lacks_nvidia_card(const HostAccess& host) {
  const Path bus = host.sysfs / "bus/pci/devices";
  const Strings devices = list_folder(bus);
  return !devices.empty() && std::none_of(devices.begin(), devices.end(), [&](const std::string& device) {
    return read_setting(bus / device / "vendor") == "0x10de";
  });
}

std::optional<std::string> boot_option(const HostAccess& host, const std::string& name) {
  std::optional<std::string> value;
  for (const std::string& word : split_words(read_setting(host.procfs / "cmdline").value_or(""))) {
    if (word.starts_with(name + "=")) value = word.substr(name.size() + 1);
  }
  return value;
}

CpuList isolated_cpus(const HostAccess& host) {
  CpuList cpus;
  for (const std::string& part : split(boot_option(host, "isolcpus").value_or(""), ','))
    cpus.merge(parse_cpu_list(part).value_or(CpuList()));
  return cpus;
}

std::string labelled_value(std::string_view text, std::string_view label) {
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    const std::size_t colon = line.find(':');
    if (colon != std::string_view::npos && trim(line.substr(0, colon)) == label)
      return std::string(trim(line.substr(colon + 1)));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
  }
  return "";
}

std::optional<CpuTimes> parse_cpu_times(std::string_view stat, const CpuList& cpus) {
  enum Column { kName, kUser, kNice, kSystem, kIdle, kWaiting, kInterrupts, kSoftInterrupts, kStolen };
  std::optional<CpuTimes> sum;
  while (stat.starts_with("cpu") && !(cpus.empty() && sum)) {
    const std::size_t end = std::min(stat.find('\n'), stat.size() - 1);
    const Strings words = split_words(stat.substr(0, end + 1));
    stat.remove_prefix(end + 1);
    if (cpus.empty() ? words[kName] != "cpu" : !cpus.contains(cpu_number(words[kName]).value_or(-1)))
      continue;
    const auto seconds = [&](std::size_t column) {
      return column < words.size()
                 ? parse_number(words[column]).value_or(0) / static_cast<double>(sysconf(_SC_CLK_TCK))
                 : 0;
    };
    const double processes = seconds(kUser) + seconds(kNice) + seconds(kSystem);
    const double busy = processes + seconds(kInterrupts) + seconds(kSoftInterrupts) + seconds(kStolen);
    const CpuTimes before = sum.value_or(CpuTimes());
    sum = {before.processes + processes, before.busy + busy,
           before.total + busy + seconds(kIdle) + seconds(kWaiting)};
  }
  return sum;
}

}  // namespace sweepd
