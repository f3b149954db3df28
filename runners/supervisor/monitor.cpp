#include "runners/supervisor/monitor.hpp"
#include <cmath>

namespace sweepd {
namespace {

std::optional<double> memory_in_use(const HostAccess& host) {
  const std::string info = read_setting(host.procfs / "meminfo").value_or("");
  const std::string total = labelled_value(info, "MemTotal");
  const std::string available = labelled_value(info, "MemAvailable");
  if (total.empty() || available.empty()) return std::nullopt;
  return std::round((std::strtod(total.c_str(), nullptr) - std::strtod(available.c_str(), nullptr)) / kKiB);
}

}  // namespace

Monitor::Monitor(const WatchSpec& spec, const CpuList& pinned, const ProcessTree& tree,
                 const std::optional<ServiceLink>& service)
    : spec_(spec), pinned_(pinned), tree_(tree), service_(service) {
  if (!spec.gpus.gpus.empty()) gpus_.emplace(spec, tree.mark(), validity_);
  if (gpus_ && service) gpus_->count_as_own(service->step());
  if (spec.quota) throttled_at_start_ = spec.quota->time_throttled();
  if (spec.interval > Seconds::zero()) last_times_ = cpu_times({});
  if (pinned.empty() || spec.shares_cpus) return;
  own_at_start_ = own_cpu_time();
  pinned_at_start_ = cpu_times(pinned);
}

std::optional<CpuTimes> Monitor::cpu_times(const CpuList& cpus) const {
  return parse_cpu_times(read_setting(spec_.host.procfs / "stat").value_or(""), cpus);
}

Seconds Monitor::own_cpu_time() const {
  return tree_.cpu_time() + (service_ ? service_->cpu_time() : Seconds(0));
}

Seconds Monitor::until_next_sample() const {
  return spec_.interval > Seconds::zero() ? sampled_at_ + spec_.interval - clock_.elapsed() : Seconds::max();
}

void Monitor::serve() {
  if (gpus_) gpus_->serve();
  if (until_next_sample() <= Seconds::zero()) sample_host();
}

void Monitor::sample_host() {
  sampled_at_ = clock_.elapsed();
  HostSample sample{.time = std::round(sampled_at_.count() * 100) / 100, .memory = memory_in_use(spec_.host)};
  const auto now = cpu_times({});
  if (now && last_times_ && now->total > last_times_->total)
    sample.cpu = std::round(1000 * (now->busy - last_times_->busy) / (now->total - last_times_->total)) / 10;
  last_times_ = now;
  host_.add(sample);
}

void Monitor::judge_cpu_load(ExitRecord& record) {
  // The time of a service that has died can no longer be read.
  if (!pinned_at_start_ || (service_ && service_->is_gone())) return;
  const std::optional<CpuTimes> now = cpu_times(pinned_);
  if (!now) return;
  const Seconds everyone(now->processes - pinned_at_start_->processes);
  const Seconds own = own_cpu_time() - own_at_start_;
  if (spec_.are_cpus_reserved) {
    validity_.take_cpu_load(pinned_, clock_.elapsed(), everyone, own);
  } else if (is_foreign_load(clock_.elapsed(), everyone, own)) {
    record.host_notes.emplace_back(
        "other processes use the slots' CPUs, which can slow a job that is bound by the host; if you have "
        "CPUs to yourself, name them in machine.cpus");
  }
}

// The quota is the same for every config and every attempt, so running the job again would not help.
void Monitor::judge_quota(ExitRecord& record) const {
  constexpr Seconds kLeastWait{0.05};
  if (!spec_.quota) return;
  const Seconds waited = spec_.quota->time_throttled() - throttled_at_start_;
  if (waited <= std::max(kLeastWait, clock_.elapsed() / 100)) return;
  record.host_notes.push_back(formatted(
      "the CPU quota, of {:g} CPUs, throttled the jobs, so their timings include waits for it; give them "
      "fewer threads, as with OMP_NUM_THREADS, or raise the quota",
      spec_.quota->cpus));
}

std::vector<GpuProcess> Monitor::finish(bool was_stopped, ExitRecord& record) {
  /// CPU use is counted in ticks, so over less than this it means nothing.
  constexpr Seconds kShortestSample{0.1};
  judge_cpu_load(record);
  judge_quota(record);
  if (spec_.interval > Seconds::zero() && clock_.elapsed() - sampled_at_ > kShortestSample) sample_host();
  std::vector<GpuProcess> suspects;
  if (gpus_) suspects = gpus_->finish(!was_stopped, record);
  record.telemetry.host = host_.samples();
  record.disturbances = validity_.disturbances();
  return suspects;
}

}  // namespace sweepd
