#include "results/goals/race_standing.hpp"

#include <algorithm>
#include <cmath>

#include "results/stats/distributions.hpp"

namespace sweepd {
namespace {

/// The chances that each rival is better by `within` may add up to this. It is far under 5%, because the race
/// looks after every round, and picks its leader by the same launches. The simulations have set it.
constexpr double kRiskOfRivals = 0.003;
/// A rival waits while its chance is under this share of the likeliest's, since the leader may yet change.
constexpr double kShareOfLikeliest = 0.25;
/// A cell's first launch may have been an accident, which can put it this far behind.
constexpr double kWorstAccident = 0.45;
/// So this many of the closest cells get a second launch at once.
constexpr std::size_t kEarlySecondLaunches = 16;
/// The others get theirs at the end, until the race has had this many launches beyond each cell's first. A
/// race that needs more has so many good cells that one more is unlikely to beat them by `within`. But where
/// only a few cells are left behind, those look like accidents, and all get one.
constexpr std::size_t kAllowanceOfLaunches = 52;
constexpr std::size_t kLeastLaunchesOfLeader = 3;

/// A cost is a logarithm or, where some value has none, a fraction of the best value's size.
class CostScale {
 public:
  CostScale(const std::vector<RaceEntry>& entries, Better better)
      : sign_(better == Better::kHigher ? -1 : 1) {
    std::vector<double> all;
    for (const RaceEntry& entry : entries) all.insert(all.end(), entry.values.begin(), entry.values.end());
    if (std::ranges::all_of(all, [](double value) { return value > 0; })) return;
    std::ranges::sort(all, {}, [this](double value) { return sign_ * value; });
    const auto sized = std::ranges::find_if(all, [](double value) { return value != 0; });
    size_ = sized == all.end() ? 1 : std::abs(*sized);
  }

  [[nodiscard]] double cost_of(double value) const {
    return sign_ * (size_ ? value / *size_ : std::log(value));
  }
  [[nodiscard]] double value_of(double cost) const {
    return size_ ? sign_ * cost * *size_ : std::exp(sign_ * cost);
  }

 private:
  double sign_;
  std::optional<double> size_;
};

class RaceJudge {
 public:
  RaceJudge(const std::vector<RaceEntry>& entries, const RaceRules& rules)
      : entries_(entries), within_(std::log1p(rules.within)) {
    const CostScale scale(entries, rules.better);
    std::vector<std::vector<double>> costs;
    for (const RaceEntry& entry : entries) {
      for (double& value : costs.emplace_back(entry.values)) value = scale.cost_of(value);
    }
    standing_.estimates = estimate_costs(costs, within_);
    for (std::size_t at = 0; at < entries.size(); ++at) {
      standing_.values.push_back(scale.value_of(cost(at)));
      if (entries[at].is_out) continue;
      if (entries[at].values.size() < rules.least_launches) standing_.next.insert(at);
      if (!entries[at].values.empty()) field_.push_back(at);
    }
    std::ranges::stable_sort(field_, {}, [this](std::size_t at) { return cost(at); });
  }

  RaceStanding judge() {
    const auto leader =
        std::ranges::find_if(field_, [this](std::size_t at) { return entries_[at].may_lead; });
    if (leader == field_.end()) {
      standing_.next.insert(field_.begin(), field_.end());
    } else {
      standing_.leader = *leader;
      add_rivals(*leader);
      add_second_launches(*leader);
      add_ties(*leader);
      standing_.is_settled = standing_.next.empty();
    }
    std::erase_if(standing_.next, [this](std::size_t at) { return entries_[at].is_given_up; });
    return standing_;
  }

 private:
  [[nodiscard]] double cost(std::size_t at) const { return standing_.estimates.cells[at].cost; }

  void add_second_launches(std::size_t leader) {
    std::vector<std::size_t> waiting;
    std::size_t relaunched = 0;
    std::size_t spent = 0;
    for (const std::size_t at : field_) {
      const std::size_t launches = entries_[at].values.size();
      if (launches == 1 && cost(at) - cost(leader) <= kWorstAccident) waiting.push_back(at);
      if (launches > 1) ++relaunched;
      spent += launches - 1;
    }
    std::size_t allowed = kEarlySecondLaunches - std::min(relaunched, kEarlySecondLaunches);
    if (standing_.next.empty())
      allowed = std::max(allowed, kAllowanceOfLaunches - std::min(spent, kAllowanceOfLaunches));
    if (standing_.next.empty() && 2 * waiting.size() <= relaunched) allowed = waiting.size();
    waiting.resize(std::min(waiting.size(), allowed));
    standing_.next.insert(waiting.begin(), waiting.end());
  }

  [[nodiscard]] double chance_of_beating(std::size_t rival, std::size_t leader) const {
    const double margin = cost(rival) - cost(leader) + within_;
    const double error = standing_.estimates.error_between(rival, leader);
    if (error == 0) return margin > 0 ? 0 : 1;
    return students_t_tail(standing_.estimates.freedom, margin / error);
  }

  /// The likeliest go on, until the rest together hold only half of the risk.
  void add_rivals(std::size_t leader) {
    std::vector<std::pair<double, std::size_t>> rivals;
    double risk = 0;
    for (const std::size_t at : field_) {
      if (at != leader) risk += rivals.emplace_back(chance_of_beating(at, leader), at).first;
    }
    const bool is_clear = risk <= kRiskOfRivals;
    std::ranges::sort(rivals, std::greater());
    for (const auto& [chance, rival] : rivals) {
      if (is_clear || risk <= kRiskOfRivals / 2) break;
      standing_.rivals.insert(rival);
      if (chance >= kShareOfLikeliest * rivals.front().first) standing_.next.insert(rival);
      risk -= chance;
    }
    const bool is_leader_known = entries_[leader].is_known_to_meet_targets &&
                                 standing_.estimates.cells[leader].launches >= kLeastLaunchesOfLeader;
    if (!is_clear || !is_leader_known) standing_.next.insert(leader);
  }

  void add_ties(std::size_t leader) {
    const RaceEstimates& estimates = standing_.estimates;
    const double bound = estimates.freedom == 0 ? 0 : students_t_bound(estimates.freedom, 0.02);
    for (const std::size_t at : field_) {
      const double reach = bound * estimates.error_between(at, leader);
      if (at != leader && cost(at) - cost(leader) <= std::max(within_, reach)) standing_.tied.insert(at);
    }
  }

  const std::vector<RaceEntry>& entries_;
  double within_;
  RaceStanding standing_;
  std::vector<std::size_t> field_;  ///< The cells that have a value and are not out, best first.
};

}  // namespace

RaceStanding judge_race(const std::vector<RaceEntry>& entries, const RaceRules& rules) {
  return RaceJudge(entries, rules).judge();
}

}  // namespace sweepd
