#include "sweeps/plan/bisect/line_search.hpp"

#include <algorithm>
#include <cmath>

#include "sweeps/plan/bisect/step_posterior.hpp"

namespace sweepd {
namespace {

constexpr double kSureEnoughToVerify = 0.97;
constexpr double kMostConfidence = 0.999;
constexpr double kLeastRiseInFailures = 0.25;
constexpr std::size_t kLaunchesBeforeDrift = 6;
/// Below it, builds would be spent like launches; above, launches would be spent on next to nothing.
constexpr double kLeastBuildCost = 5;
constexpr double kMostBuildCost = 20;

class LineSearch {
 public:
  LineSearch(const Strings& line, const Evidence& evidence, const SearchRules& rules)
      : line_(line), evidence_(evidence), rules_(rules) {
    for (const Observation& observation : evidence.observations)
      positions_.emplace(observation.probe.point, 0);
    std::map<std::string, std::size_t> placed;
    for (std::size_t at = 0; at < line.size(); ++at) {
      if (positions_.contains(line[at])) placed[line[at]] = at;
    }
    positions_ = std::move(placed);
  }

  Findings run(const std::set<std::size_t>& only) {
    const PairTrial ends(evidence_, line_.front(), line_.back());
    if (!ends.unbuildable().empty())
      return {.doubt = ends.unbuildable() + " cannot be built", .is_end_unbuildable = true};
    std::map<std::size_t, PairVerdict> verdicts;
    // Before the first results there are no tests, and one stands in for them.
    for (std::size_t test = 0; test < std::max<std::size_t>(evidence_.tests, 1); ++test) {
      if (only.empty() || only.contains(test)) verdicts[test] = ends.confirm(test, rules_);
    }
    const auto any = [&](PairAnswer answer) {
      return std::any_of(verdicts.begin(), verdicts.end(),
                         [&](const auto& entry) { return entry.second.answer == answer; });
    };
    if (any(PairAnswer::kOpen)) want(Stage::kConfirming, ends.next_launches());
    for (const auto& [test, verdict] : verdicts) {
      if (verdict.answer != PairAnswer::kDiffer) continue;
      findings_.at_ends.push_back({line_.front(), line_.back(), line_.size() - 1, test, verdict.aspect,
                                   verdict.change, verdict.error, kMostConfidence});
      const std::size_t known = findings_.culprits.size();
      follow(test, verdict.aspect);
      if (findings_.culprits.size() == known) {
        findings_.unexplained.push_back(test);
      } else if (verdict.aspect == Aspect::kFailure && findings_.stage == Stage::kDone) {
        search_where_it_works(verdict.change > 0 ? findings_.culprits[known] : findings_.culprits.back());
      }
    }
    if (findings_.culprits.empty() && any(PairAnswer::kDiffer))
      findings_.doubt =
          "the ends differ, but no single step of the threshold's size could be verified, as with a slow "
          "drift";
    if (!any(PairAnswer::kDiffer) && any(PairAnswer::kUnclear))
      findings_.doubt = evidence_.tests == 0
                            ? "neither end gave a result of the wanted benchmarks"
                            : "the noise is too large to tell whether the ends differ by the threshold";
    return findings_;
  }

 private:
  /// The earliest stage goes first.
  void want(Stage stage, std::vector<Probe> probes) {
    if (stage < findings_.stage) {
      findings_.stage = stage;
      findings_.next = std::move(probes);
    }
  }
  void want_launch(std::size_t position) { want(Stage::kSearching, {{line_[position]}}); }

  void follow(std::size_t test, Aspect aspect) {
    const double threshold = aspect == Aspect::kFailure ? kLeastRiseInFailures : rules_.threshold;
    const TestTrack track(evidence_, positions_, test, aspect, threshold);
    const std::vector<Plateau> plateaus = track.plateaus();
    repeat_odd_launch(track, plateaus, threshold);
    const std::size_t known = findings_.culprits.size();
    for (std::size_t at = 1; at < plateaus.size(); ++at) {
      const double change = plateaus[at].level - plateaus[at - 1].level;
      const double error = track.noise.error_of(plateaus[at - 1].launches, plateaus[at].launches);
      if (rules_.size_of(change) + error >= threshold)
        pursue({.test = test, .aspect = aspect, .change = change, .error = error}, track,
               StepPosterior(track, plateaus[at - 1], plateaus[at]), threshold);
    }
    if (findings_.stage != Stage::kDone) return;
    if (findings_.culprits.size() == known) look_closer(track);
    if (aspect == Aspect::kCost) explore(track, plateaus.size() - 1);
  }

  /// A test may have got slower before it broke, or after it was mended.
  void search_where_it_works(const Culprit& failure) {
    const auto edge =
        std::find(line_.begin(), line_.end(), failure.change > 0 ? failure.before : failure.after);
    const Strings part = failure.change > 0 ? Strings(line_.begin(), edge + 1) : Strings(edge, line_.end());
    if (part.size() < 2) return;
    const Findings found = LineSearch(part, evidence_, rules_).run({failure.test});
    want(found.stage, found.next);
    append(findings_.culprits, found.culprits);
  }

  /// The ends differ and no step shows. Before that is called a drift, it may be for want of launches.
  void look_closer(const TestTrack& track) {
    const std::size_t last = line_.size() - 1;
    const auto need = [&](const auto& point) {
      const bool is_end = point.first == 0 || point.first == last;
      return point.second.size() / (is_end ? 3 : 1);
    };
    const auto fewest = std::min_element(track.values.begin(), track.values.end(),
                                         [&](const auto& a, const auto& b) { return need(a) < need(b); });
    if (need(*fewest) < kLaunchesBeforeDrift) want_launch(fewest->first);
  }

  /// A point far from its plateau is an outlier or a level of its own, and only another launch tells.
  void repeat_odd_launch(const TestTrack& track, const std::vector<Plateau>& plateaus, double threshold) {
    auto plateau = plateaus.begin();
    for (const auto& [position, values] : track.values) {
      if (position > plateau->last) ++plateau;
      const auto is_odd = [&](double value) {
        return std::abs(value - plateau->level) > std::max(3.5 * track.noise.spread(), threshold / 2);
      };
      if (values.size() < 3 && std::all_of(values.begin(), values.end(), is_odd)) want_launch(position);
    }
  }

  void pursue(Culprit culprit, const TestTrack& track, const StepPosterior& posterior, double threshold) {
    Bracket bracket = posterior.likeliest();
    if (bracket.chance < kSureEnoughToVerify || posterior.can_narrow(bracket)) {
      want_launch(posterior.best_probe(std::clamp(evidence_.build_cost, kLeastBuildCost, kMostBuildCost)));
      bracket = posterior.honest_range();
    } else {
      const PairTrial trial(evidence_, line_[bracket.before], line_[bracket.after]);
      const PairVerdict verdict = trial.verify(culprit.test, culprit.aspect, track.noise, culprit.change);
      culprit.is_verified = verdict.answer == PairAnswer::kDiffer;
      const bool is_large_enough = rules_.size_of(culprit.change) >= threshold &&
                                   rules_.size_of(verdict.change) + 2 * verdict.error >= threshold;
      if (verdict.answer != PairAnswer::kOpen && !(culprit.is_verified && is_large_enough)) return;
      if (!culprit.is_verified) want(Stage::kVerifying, trial.next_launches());
      // The size that is reported comes from launches that had no part in choosing the pair.
      if (culprit.is_verified) {
        culprit.change = verdict.change;
        culprit.error = verdict.error;
      }
    }
    culprit.before = line_[bracket.before];
    culprit.after = line_[bracket.after];
    culprit.width = bracket.after - bracket.before;
    culprit.confidence = std::min(bracket.chance, kMostConfidence);
    findings_.culprits.push_back(std::move(culprit));
  }

  /// Steps that cancel hide between two points at one level. A history with several steps is looked at
  /// closer.
  void explore(const TestTrack& track, std::size_t steps) {
    const std::size_t widest = std::max<std::size_t>(2, (line_.size() - 1) / (steps > 1 ? 5 : 3));
    std::set<std::size_t> tried = track.skipped;
    for (const auto& [position, values] : track.values) tried.insert(position);
    for (auto point = tried.begin(); std::next(point) != tried.end(); ++point) {
      if (*std::next(point) - *point > widest) return want_launch((*point + *std::next(point)) / 2);
    }
  }

  const Strings& line_;
  const Evidence& evidence_;
  const SearchRules& rules_;
  std::map<std::string, std::size_t> positions_;
  Findings findings_;
};

}  // namespace

Findings search_line(const Strings& line, const Evidence& evidence, const SearchRules& rules,
                     const std::set<std::size_t>& only) {
  return LineSearch(line, evidence, rules).run(only);
}

}  // namespace sweepd
