#include "results/profiles/explain.hpp"

#include <algorithm>
#include <cmath>

#include "base/format.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "results/profiles/causes.hpp"
#include "results/profiles/comparability.hpp"
#include "results/profiles/explanation_text.hpp"
#include "results/profiles/folded.hpp"

namespace sweepd {
namespace {

constexpr std::size_t kMostCauses = 8;
constexpr std::size_t kMostKernelBars = 25;
constexpr double kLeastOfTime = 0.005;
constexpr double kLeastOfChange = 0.03;

ProfileSide read_side(const std::vector<Path>& files) {
  ProfileSide side;
  for (const auto& file : files) side.profiles.push_back(read_profile(file));
  return side;
}

/// The benchmark's own samples, each profile scaled to its measured time.
ProfileSide benchmark_in(const ProfileSide& whole, const Focus& focus, double seconds) {
  ProfileSide side;
  double samples = 0;
  for (const Profile& profile : whole.profiles) {
    auto own = read_folded_benchmark(profile.figures.file, focus);
    if (!own) continue;
    samples += own->periods.front() / own->sample;
    const double factor = seconds / own->periods.front();
    own->periods.front() = seconds;
    own->stacks.scale(factor);
    for (auto& [activity, account] : own->host) account.periods[0].summed = account.periods[0].wall *= factor;
    side.profiles.push_back(std::move(*own));
  }
  for (Profile& profile : side.profiles)
    profile.sample = seconds * static_cast<double>(side.profiles.size()) / samples;
  return side;
}

/// Returns whether both sides have samples that are surely the benchmark's.
bool keep_to_benchmark(ProfileSide& before, ProfileSide& after, const Focus& focus,
                       Explanation& explanation) {
  if (before.profiles.front().format != ProfileFormat::kFolded) return false;
  ProfileSide old_part = benchmark_in(before, focus, focus.before);
  ProfileSide new_part = benchmark_in(after, focus, focus.after);
  if (old_part.profiles.empty() || new_part.profiles.empty()) return false;
  constexpr double kFewSamples = 50;
  const auto samples_in = [](const ProfileSide& side) {
    return side.profiles.front().periods.front() / side.profiles.front().sample *
           static_cast<double>(side.profiles.size());
  };
  if (const double fewest = std::min(samples_in(old_part), samples_in(new_part)); fewest < kFewSamples)
    explanation.warnings.push_back(formatted(
        "one side has only {:.0f} samples of the benchmark, so its shares are rough; have it run for longer",
        fewest));
  before = std::move(old_part);
  after = std::move(new_part);
  explanation.per = "call";
  explanation.notes.push_back(
      formatted("these are shares of the samples {}, scaled to its measured time",
                focus.has_own_process ? "of the benchmark's process" : "under the benchmark"));
  return true;
}

/// Steps are used only if every profile has them.
void agree_on_steps(ProfileSide& before, ProfileSide& after, Explanation& explanation) {
  Strings stepless;
  for (const auto* side : {&before, &after}) {
    for (const auto& profile : side->profiles) {
      const std::string name = Path(profile.figures.file).filename();
      if (!profile.has_steps && !is_listed(stepless, name)) stepless.push_back(name);
    }
  }
  explanation.per = stepless.empty() ? "step" : "profile";
  if (stepless.empty() || before.profiles.front().format == ProfileFormat::kFolded) return;
  explanation.notes.push_back(
      formatted("there are no steps in {}, so whole profiles are compared; mark them with the profiler's "
                "schedule and step(), "
                "or with an NVTX range named `step`",
                join_some(stepless, 2)));
  for (auto* side : {&before, &after}) {
    for (auto& profile : side->profiles) {
      if (profile.has_steps) profile = read_profile(profile.figures.file, Steps::kIgnored);
    }
  }
}

void allow_for_work(ProfileSide& before, const ProfileSide& after, Accounts Profile::*ledger,
                    Explanation& explanation) {
  const auto ratio = ratio_of_work(before, after, ledger);
  if (!ratio) return;
  auto warning = formatted(
      "the {}s hold different amounts of work: most calls come {:.2f} times as often after, which is {} work "
      "and not {} work",
      explanation.per, *ratio, *ratio < 1 ? "less" : "more", *ratio < 1 ? "faster" : "slower");
  if (explanation.per == "profile") {
    warning += formatted("; so the times before, {} in all, are scaled to the same work",
                         format_quantity(typical_of(before.walls()), "s"));
    before.scale = *ratio;
    for (auto& profile : before.profiles) profile.stacks.scale(*ratio);
  }
  explanation.warnings.push_back(warning);
}

/// Each note once, with the files that it is true of.
void collect_notes(const ProfileSide& before, const ProfileSide& after, Explanation& explanation) {
  std::map<std::string, Strings> files;
  for (const auto* side : {&before, &after}) {
    for (const auto& profile : side->profiles) {
      if (side == &before) {
        explanation.before_profiles.push_back(profile.figures);
      } else {
        explanation.after_profiles.push_back(profile.figures);
      }
      const auto label = formatted("{} ({})", Path(profile.figures.file).filename().string(),
                                   side == &before ? "before" : "after");
      for (const auto& warning : profile.warnings)
        explanation.warnings.push_back(formatted("{}: {}", label, warning));
      for (const auto& note : profile.notes) files[note].push_back(label);
    }
  }
  const auto count = before.profiles.size() + after.profiles.size();
  for (const auto& [note, names] : files) {
    explanation.notes.push_back((names.size() == count ? "each profile" : join_some(names, 2)) + ": " + note);
  }
}

std::vector<Cause> causes_among(const std::vector<Suspect>& suspects, const Explanation& explanation) {
  const double change = explanation.after - explanation.before;
  double working = 0;
  for (const auto& suspect : suspects)
    working += suspect.cause.kind == CauseKind::kIdle ? 0 : suspect.cause.before;
  std::vector<Cause> causes;
  for (const auto& suspect : suspects) {
    auto cause = suspect.cause;
    const double whole =
        cause.kind == CauseKind::kIdle ? explanation.before : std::min(working, explanation.before);
    const double least = std::max(kLeastOfTime * whole, kLeastOfChange * std::abs(change));
    if (!suspect.stands_out || std::abs(cause.change()) < least || causes.size() == kMostCauses) continue;
    // Where gains and losses all but cancel, a share of what is left means nothing.
    const bool has_change = std::abs(change) > std::abs(suspects.front().cause.change()) / 20;
    if (has_change) cause.share = cause.change() / change;
    if (has_change || cause.kind != CauseKind::kIdle || cause.change() > 0) causes.push_back(cause);
  }
  return causes;
}

/// A thread that waits for another is outside any operator too, so a named one comes first.
std::string host_culprit(const std::vector<Suspect>& host, double idle_growth) {
  std::string culprit;
  for (const auto& suspect : host) {
    if (!suspect.stands_out || suspect.cause.change() < idle_growth / 4) continue;
    culprit = suspect.cause.name;
    if (culprit != kOutsideOperators) break;
  }
  return culprit;
}

void add_gpu_details(const ProfileSide& before, const ProfileSide& after, std::vector<Suspect> suspects,
                     Explanation& explanation) {
  for (auto& cause : explanation.causes) {
    if (cause.kind == CauseKind::kIdle && cause.change() > 0) {
      cause.caller = host_culprit(suspects_in(before, after, &Profile::host), cause.change());
    }
  }
  if (std::ranges::count(explanation.causes, CauseKind::kCommunication, &Cause::kind) > 0) {
    explanation.notes.emplace_back(
        "a collective counts only where no other work covers it, and includes waiting for its peers; look at "
        "the "
        "other ranks' profiles before blaming the network");
  }
  double lost_overlap = 0;
  for (const auto& it : suspects) {
    if (it.cause.kind == CauseKind::kKernel) lost_overlap += it.cause.change() - it.summed_change;
  }
  if (lost_overlap >
      std::max(kLeastOfTime * explanation.before, (explanation.after - explanation.before) / 4)) {
    explanation.notes.push_back(formatted("kernels on different streams overlap {} less than they did",
                                          format_quantity(lost_overlap, "s")));
  }
  // What changed, and then whatever takes longest.
  const auto others = std::ranges::find_if(suspects, [&](const Suspect& it) {
    return std::abs(it.cause.change()) <= kLeastOfTime * explanation.before;
  });
  std::ranges::stable_sort(others, suspects.end(), {}, [](const Suspect& it) { return -it.cause.after; });
  suspects.resize(std::min(suspects.size(), kMostKernelBars));
  for (const auto& it : suspects)
    explanation.kernels.push_back({it.cause.name, 0, it.cause.before, it.cause.after});
}

std::vector<const StackTree*> stacks_of(const ProfileSide& side) {
  std::vector<const StackTree*> trees;
  trees.reserve(side.profiles.size());
  for (const auto& profile : side.profiles) trees.push_back(&profile.stacks);
  return trees;
}

}  // namespace

Explanation explain_profiles(const std::vector<Path>& before_files, const std::vector<Path>& after_files,
                             const std::optional<Focus>& focus) {
  auto before = read_side(before_files);
  auto after = read_side(after_files);
  require_one_kind(before, after);
  const bool is_gpu = !before.profiles.front().gpu.empty();
  const auto ledger = is_gpu ? &Profile::gpu : &Profile::host;

  Explanation explanation{.kind = is_gpu ? "gpu" : "cpu", .warnings = hardware_warnings(before, after)};
  if (!focus || !keep_to_benchmark(before, after, *focus, explanation))
    agree_on_steps(before, after, explanation);
  allow_for_work(before, after, ledger, explanation);
  collect_notes(before, after, explanation);
  explanation.before = typical_of(before.walls());
  explanation.after = typical_of(after.walls());

  const auto suspects = suspects_in(before, after, ledger);
  explanation.causes = causes_among(suspects, explanation);
  explanation.remainder = explanation.after - explanation.before;
  for (const auto& cause : explanation.causes) explanation.remainder -= cause.change();
  if (std::abs(explanation.remainder) < 1e-12) explanation.remainder = 0;  // Rounding.
  if (is_gpu) {
    add_gpu_details(before, after, suspects, explanation);
  } else {
    explanation.flame = StackTree::flame(stacks_of(before), stacks_of(after));
  }
  explanation.summary = summary_of(explanation, is_beyond_noise(before.walls(), after.walls()));
  if (before.scale != 1)
    explanation.summary += " That is an estimate, as the profiles hold different amounts of work.";
  if (const auto even = even_growth(before, after)) {
    explanation.warnings.push_back(*even);
    explanation.summary = "No one function explains the change: nearly all have changed alike.";
  }
  if (const auto uneven = explanation.per == "step" ? hidden_slow_steps(before, after) : std::nullopt) {
    explanation.warnings.push_back(*uneven);
    if (explanation.causes.empty())
      explanation.summary = "Only some steps are slower, and nothing in the median step explains that.";
  }
  return explanation;
}

}  // namespace sweepd
