#include "results/profiles/accounting.hpp"

#include <algorithm>
#include <numeric>

#include <functional>
#include "base/error.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "results/profiles/impossible.hpp"
#include "results/profiles/nesting.hpp"
#include "results/profiles/overlap.hpp"
#include "results/profiles/profile_names.hpp"

namespace sweepd {
namespace {

std::vector<CauseKind> kinds_of_work(const Timeline& timeline) {
  std::unordered_map<NameId, bool> collectives;
  std::vector<CauseKind> kinds;
  for (const auto& work : timeline.work) {
    const auto [known, is_new] = collectives.try_emplace(work.name);
    if (is_new) known->second = is_collective(timeline.names[work.name]);
    const auto kernel = known->second ? CauseKind::kCommunication : CauseKind::kKernel;
    kinds.push_back(work.kind == WorkKind::kKernel ? kernel : CauseKind::kCopy);
  }
  return kinds;
}

double seconds_of(const GpuWork& work) { return Period{work.start, work.end}.seconds(); }

class GpuClerk {
 public:
  explicit GpuClerk(const Timeline& timeline)
      : timeline_(timeline),
        launches_(launches_in(timeline)),
        kinds_(kinds_of_work(timeline)),
        parts_(busy_parts(timeline.work, kinds_)) {
    for (std::size_t i = 0; i < parts_.size(); ++i) busy_[timeline.work[i].device] += parts_[i];
    for (const auto& entry : launches_)
      first_launch_ = std::min(first_launch_.value_or(entry.first), entry.first);
  }

  void add_up(ProfileFigures& figures) const {
    constexpr std::size_t kKernelsListed = 20;
    std::unordered_map<NameId, CallTotal> by_name;
    for (std::size_t i = 0; i < parts_.size(); ++i) {
      const auto& work = timeline_.work[i];
      if (work.kind == WorkKind::kCopy) figures.copies.add(seconds_of(work));
      if (work.kind != WorkKind::kKernel) continue;
      figures.kernels.add(seconds_of(work));
      by_name[work.name].add(seconds_of(work));
      if (!launches_.contains(work.correlation)) figures.unlaunched_kernels.add(seconds_of(work));
      if (kinds_[i] == CauseKind::kCommunication) figures.uncovered_communication += parts_[i];
    }
    for (const auto& [device, seconds] : busy_) figures.busy[std::to_string(device)] = seconds;
    std::vector<std::pair<NameId, CallTotal>> ranked(by_name.begin(), by_name.end());
    std::ranges::sort(ranked, {}, [](const auto& entry) { return -entry.second.time; });
    ranked.resize(std::min(ranked.size(), kKernelsListed));
    for (const auto& [name, total] : ranked)
      figures.longest_kernels[one_line(timeline_.names[name], 1000)] = total;
  }

  [[nodiscard]] std::vector<std::size_t> launches_by_step(const Periods& steps) const {
    std::vector<std::size_t> counts(steps.size());
    for (const auto& work : timeline_.work) {
      if (const auto step = step_of(work, steps)) ++counts[*step];
    }
    return counts;
  }

  /// Times are the mean over the devices in use, so that they add up to the period.
  void charge(const Periods& periods, Profile& profile) const {
    std::map<int, std::vector<double>> busy;
    for (const int device : devices_in_use()) busy[device].resize(periods.size());
    profile.devices = busy.size();
    if (profile.has_steps) {
      const Periods times = at_pace_of_gpu(periods);
      std::ranges::transform(times, profile.periods.begin(), &Period::seconds);
      leave_out_backlog(periods, times, profile);
    }
    const double weight = 1 / static_cast<double>(busy.size());
    std::map<std::tuple<NameId, NameId, NameId, int>, Account*> accounts;
    for (std::size_t i = 0; i < parts_.size(); ++i) {
      const auto& work = timeline_.work[i];
      const auto period = profile.has_steps ? step_of(work, periods) : 0;
      if (!period || !busy.contains(work.device)) continue;
      const auto found = launches_.find(work.correlation);
      const auto launch = found == launches_.end() ? KernelLaunch{} : found->second;
      auto& account = accounts[{work.name, launch.caller, launch.outer_caller, work.device}];
      if (account == nullptr) account = &profile.gpu[activity_of(work, kinds_[i], launch)];
      account->charge(*period, seconds_of(work) * weight, parts_[i] * weight);
      busy[work.device][*period] += parts_[i];
      profile.periods[*period] = std::max(profile.periods[*period], busy[work.device][*period]);
    }
    for (const auto& [device, times] : busy) {
      // ROCm numbers its devices after the CPUs, and lists them from 0.
      if (const auto& cards = timeline_.cards; !cards.empty())
        profile.cards.insert(cards.contains(device) ? cards.at(device) : cards.begin()->second);
      auto& idle = profile.gpu[{.kind = CauseKind::kIdle, .name = "GPU idle", .device = device}];
      for (std::size_t i = 0; i < times.size(); ++i) {
        const double seconds = (profile.periods[i] - times[i]) * weight;
        idle.periods[i] = {0, seconds, seconds};
      }
    }
  }

  [[nodiscard]] std::size_t count_outside(const Periods& steps) const {
    return static_cast<std::size_t>(
        std::ranges::count_if(timeline_.work, [&](const GpuWork& work) { return !step_of(work, steps); }));
  }

 private:
  /// Work belongs to the step that launched it, and to none if that was before the recording.
  [[nodiscard]] std::optional<std::size_t> step_of(const GpuWork& work, const Periods& steps) const {
    if (const auto found = launches_.find(work.correlation); found != launches_.end()) {
      return period_at(steps, found->second.time);
    }
    if (is_from_before(work)) return std::nullopt;
    return period_at(steps, work.start);
  }

  /// Where the host only queues its steps, one lasts from the end of the last one's work to the end of its
  /// own.
  [[nodiscard]] Periods at_pace_of_gpu(const Periods& steps) const {
    std::map<std::size_t, Period> spans;
    for (const auto& work : timeline_.work) {
      const auto step = step_of(work, steps);
      if (!step) continue;
      Period& span = spans.try_emplace(*step, Period{work.start, work.end}).first->second;
      span = {std::min(span.start, work.start), std::max(span.end, work.end)};
    }
    Periods paces = steps;
    for (const auto& [step, span] : spans) {
      const auto last = spans.find(step - 1);
      const Nanos start = last == spans.end() ? span.start : std::max(last->second.end, steps[step].start);
      paces[step] = {start, std::max(start, span.end)};
    }
    const auto length_of = [](const Periods& periods) {
      return std::transform_reduce(periods.begin(), periods.end(), 0.0, std::plus(),
                                   std::mem_fn(&Period::seconds));
    };
    return length_of(paces) > 1.25 * length_of(steps) ? paces : steps;
  }

  /// A card that still runs work from before the profile is not idle, and that time is not the step's. What
  /// the step leaves for after its own end makes up for it.
  void leave_out_backlog(const Periods& steps, const Periods& times, Profile& profile) const {
    std::vector<double> backlog(steps.size());
    std::vector<double> left_over(steps.size());
    for (std::size_t i = 0; i < parts_.size(); ++i) {
      const auto& work = timeline_.work[i];
      const auto own = step_of(work, steps);
      const auto running_in = period_at(steps, work.start);
      if (!own && running_in && is_from_before(work) && work.start >= times[*running_in].start)
        backlog[*running_in] += parts_[i];
      if (own && work.start > times[*own].end) left_over[*own] += parts_[i];
    }
    double total = 0;
    for (std::size_t i = 0; i < steps.size(); ++i) {
      const double seconds = std::max(0.0, backlog[i] - left_over[i]) / static_cast<double>(profile.devices);
      profile.periods[i] -= seconds;
      total += seconds;
    }
    if (total > 0.01 * steps.front().seconds())
      profile.notes.push_back(
          formatted("left out {} in which the card ran work from before the profile began",
                    format_quantity(total, "s")));
  }

  [[nodiscard]] bool is_from_before(const GpuWork& work) const {
    return work.correlation > 0 && work.correlation < first_launch_.value_or(0);
  }

  /// A process may touch a card that it does not compute on.
  [[nodiscard]] std::vector<int> devices_in_use() const {
    double busiest = 0;
    for (const auto& entry : busy_) busiest = std::max(busiest, entry.second);
    std::vector<int> devices;
    for (const auto& [device, seconds] : busy_) {
      if (seconds >= busiest / 100) devices.push_back(device);
    }
    return devices;
  }

  [[nodiscard]] Activity activity_of(const GpuWork& work, CauseKind kind, const KernelLaunch& launch) const {
    const auto& names = timeline_.names;
    const bool is_nameless = is_one_of(names[work.name], {"triton_", "triton"}) && launch.caller != 0;
    return {kind, names[is_nameless ? launch.caller : work.name], names[launch.caller],
            names[launch.outer_caller], work.device};
  }

  const Timeline& timeline_;
  std::unordered_map<std::int64_t, KernelLaunch> launches_;
  std::vector<CauseKind> kinds_;
  std::vector<double> parts_;
  std::map<int, double> busy_;
  std::optional<std::int64_t> first_launch_;
};

}  // namespace

Profile account_for(Timeline timeline, ProfileFormat format, Steps steps) {
  if (timeline.work.empty() && timeline.spans.empty()) {
    fail(Fault::kInput, "it is a trace, but has no operator or kernel of PyTorch's profiler");
  }
  const Strings warnings = set_aside_impossible(timeline);
  sort_for_nesting(timeline);
  Profile profile{.format = format, .ranks = timeline.ranks, .notes = timeline.notes, .warnings = warnings};
  const GpuClerk gpu(timeline);
  gpu.add_up(profile.figures);

  auto periods = steps_in(timeline);
  for (const auto& step : periods) profile.figures.steps.add(step.seconds());
  const auto outside = gpu.count_outside(periods);
  profile.has_steps =
      steps == Steps::kUsed && !periods.empty() && (outside == 0 || outside < timeline.work.size());
  if (profile.has_steps) {
    if (outside > 0)
      profile.notes.push_back(formatted("left out {} that no step launched", count_of(outside, "GPU event")));
    periods = typical_steps(periods, gpu.launches_by_step(periods), profile.notes);
  } else {
    // A PyTorch trace covers a block that its user chose. Nsight's has the program's start-up too.
    periods = {whole_of(timeline, format == ProfileFormat::kKineto, profile.notes)};
  }
  for (const auto& period : periods) profile.periods.push_back(period.seconds());
  if (!timeline.work.empty()) gpu.charge(periods, profile);
  charge_host_time(timeline, periods, profile);
  return profile;
}

}  // namespace sweepd
