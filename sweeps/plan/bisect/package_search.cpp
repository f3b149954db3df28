#include "sweeps/plan/bisect/package_search.hpp"

#include <algorithm>

namespace sweepd {
namespace {

/// Of the whole regression, what a mix must show to reproduce it, and what a step must be to count.
constexpr double kShareToReproduce = 0.7;
constexpr double kShareOfAStep = 0.25;

/// Finds the change at which a growing prefix of the candidates turns slow. That one is needed, and the
/// later ones are not; the earlier ones are the next candidates.
class PackageSearch {
 public:
  PackageSearch(std::size_t count, const Evidence& evidence, const SearchRules& rules)
      : none_(count, '0'), evidence_(evidence), rules_(rules) {}

  Findings run() {
    const std::string all(none_.size(), '1');
    Findings whole = search_line({none_, all}, evidence_, rules_);
    for (Culprit& range : whole.at_ends) range.width = none_.size();
    if (whole.stage != Stage::kDone || whole.culprits.empty()) return whole;
    best_ = *std::max_element(whole.culprits.begin(), whole.culprits.end(),
                              [](const Culprit& a, const Culprit& b) { return a.change < b.change; });
    regression_ = best_.aspect == Aspect::kCost ? best_.change : 0;
    if (narrow()) drop_what_is_not_needed();
    best_.is_verified = pending_.stage == Stage::kDone;
    best_.width = static_cast<std::size_t>(std::count(best_.after.begin(), best_.after.end(), '1'));
    pending_.culprits = {best_};
    pending_.stage = pending_.stage == Stage::kDone ? Stage::kDone : Stage::kSearching;
    return pending_;
  }

 private:
  /// Nothing while more launches are needed.
  std::optional<std::vector<Culprit>> steps_along(const Strings& line, double share) {
    const Findings found = search_line(
        line, evidence_, {std::max(regression_ * share, 1e-3), Direction::kIncrease}, {best_.test});
    if (found.stage == Stage::kDone) return found.culprits;
    pending_ = {found.stage, found.next};
    return std::nullopt;
  }

  /// A mix that does not resolve reproduces nothing.
  std::optional<bool> reproduces(const std::string& mix) {
    if (mix == best_.after || mix == none_) return mix != none_;
    const auto steps = steps_along({none_, mix}, kShareToReproduce);
    if (steps && !steps->empty()) best_ = steps->front();
    return steps ? std::optional(!steps->empty()) : std::nullopt;
  }

  /// False while more launches are needed.
  bool narrow() {
    std::string needed = none_;
    for (std::size_t end = none_.size();;) {
      Strings line{needed};
      for (std::size_t change = 0; change < end; ++change) {
        if (needed[change] == '0') line.push_back(std::string(line.back()).replace(change, 1, "1"));
      }
      const auto steps = line.size() < 2 ? std::vector<Culprit>() : steps_along(line, kShareOfAStep);
      if (!steps) return false;
      // The line cannot start, if what is needed does not resolve alone.
      if (steps->empty()) return reproduces(line.back()).has_value();
      for (const Culprit& step : *steps) {
        for (std::size_t change = 0; change < needed.size(); ++change) {
          if (step.before[change] != step.after[change]) {
            needed[change] = '1';
            end = change;
          }
        }
      }
      const auto is_enough = reproduces(needed);
      if (!is_enough || *is_enough) return is_enough.has_value();
    }
  }

  /// Mixes that do not resolve can leave bystanders among the needed.
  void drop_what_is_not_needed() {
    for (std::string tried; tried != best_.after;) {
      tried = best_.after;
      for (std::size_t change = 0; change < none_.size(); ++change) {
        if (best_.after[change] == '1' && !reproduces(std::string(best_.after).replace(change, 1, "0")))
          return;
      }
    }
  }

  std::string none_;
  const Evidence& evidence_;
  const SearchRules& rules_;
  Culprit best_;
  double regression_ = 0;
  Findings pending_;
};

}  // namespace

Findings search_packages(std::size_t count, const Evidence& evidence, const SearchRules& rules) {
  return PackageSearch(count, evidence, rules).run();
}

}  // namespace sweepd
