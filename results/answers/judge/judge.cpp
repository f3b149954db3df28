#include "results/answers/judge/judge.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <numeric>
#include <random>

#include "base/format.hpp"
#include "base/text.hpp"
#include "results/answers/judge/closeness.hpp"
#include "results/answers/judge/deals.hpp"
#include "results/answers/judge/score_verdict.hpp"

namespace sweepd {
namespace {

/// One config's side of a case.
struct Matter {
  const AnswerCase* of = nullptr;
  const AnswerLaunches* launches = nullptr;
  Ruler* ruler = nullptr;
  std::optional<ScoreTrial> trial;
  JudgedAnswer judged;

  [[nodiscard]] std::size_t rounds() const { return std::min(of->baseline.size(), launches->size()); }
  [[nodiscard]] bool can_be_dealt() const { return rounds() >= kFewestLaunchesOfAnswer; }
  /// The other verdicts say that no deal can set its launches apart.
  [[nodiscard]] bool may_be_separated() const {
    return !trial && can_be_dealt() && judged.verdict != AnswerVerdict::kIdentical && judged.remedy.empty() &&
           !judged.lacks_files;
  }
};

/// Only one side's harness was asked to save its texts, which says nothing of them.
bool lacks_generated_texts(const AnswerLaunches& baseline, const AnswerLaunches& config) {
  const auto is_unsaved_or_texts = [](const Answer* one) {
    return one == nullptr || one->kind == AnswerKind::kGenerated;
  };
  return std::ranges::all_of(baseline, is_unsaved_or_texts) &&
         std::ranges::all_of(config, is_unsaved_or_texts);
}

JudgedAnswer judge_unscored(Ruler& ruler, const AnswerLaunches& baseline, const AnswerLaunches& config) {
  if (lacks_generated_texts(baseline, config)) return {.note = "not every launch has saved its texts"};
  return judge_closeness(ruler, baseline, config);
}

class RunJudge {
 public:
  RunJudge(const std::vector<AnswerCase>& cases, AnswerFiles& files) {
    for (const AnswerCase& one : cases) {
      Ruler& ruler = rulers_.emplace_back(files, first_given(one.baseline), one.rule);
      for (const auto& [config, launches] : one.configs) {
        if (first_given(one.baseline) == nullptr && first_given(launches) == nullptr) continue;
        Matter& matter = by_config_[config].emplace_back(Matter{&one, &launches, &ruler});
        if (are_all_scored(one.baseline, launches)) {
          matter.trial.emplace(one.baseline, launches);
        } else {
          matter.judged = judge_unscored(ruler, one.baseline, launches);
        }
        scores_ += matter.trial ? 1 : 0;
        if (matter.can_be_dealt()) dealt_ = std::min(dealt_, matter.rounds());
      }
    }
    deals_ = all_deals(dealt_);
  }

  std::vector<JudgedAnswer> judge() {
    std::vector<JudgedAnswer> all;
    for (auto& [config, matters] : by_config_) {
      judge_scores(matters);
      test_separations(matters);
    }
    for (auto& [config, matters] : by_config_) {
      for (Matter& matter : matters) {
        JudgedAnswer& judged = all.emplace_back(matter.judged);
        static_cast<AnswerKey&>(judged) = matter.of->key;
        judged.config = config;
        if (is_too_early(matter))
          hold_for_rounds(
              judged,
              formatted("{} cannot tell that from an unseeded job", count_of(matter.rounds(), "round")),
              formatted("run at least {} rounds", kFewestLaunchesOfAnswer));
      }
    }
    sort_answers(all);
    return all;
  }

 private:
  /// A missing answer, another shape or another type needs no test.
  static bool is_too_early(const Matter& matter) {
    if (matter.trial) return matter.judged.lacks_rounds;
    return matter.judged.verdict == AnswerVerdict::kDifferent && !matter.can_be_dealt() &&
           are_of_one_form(matter.of->baseline.front(), matter.launches->front());
  }

  /// The largest loss must beat the other deals of all scores, the next those of the rest, and so on.
  void judge_scores(std::vector<Matter>& matters) const {
    const auto size_of = [&](const Matter* matter, unsigned deal) {
      return matter->can_be_dealt() ? matter->trial->size_in_deal(dealt_, deal) : 0;
    };
    std::vector<Matter*> scored;
    for (Matter& matter : matters) {
      if (matter.trial) scored.push_back(&matter);
    }
    std::ranges::stable_sort(scored, {}, [&](const Matter* one) { return size_of(one, deals_.front()); });
    std::vector<double> largest(deals_.size());
    std::vector<double> chances;
    for (const Matter* matter : scored) {
      for (std::size_t at = 0; at < deals_.size(); ++at)
        largest[at] = std::max(largest[at], size_of(matter, deals_[at]));
      chances.push_back(chance_among(largest, size_of(matter, deals_.front())));
    }
    double chance = 0;
    for (std::size_t at = scored.size(); at-- > 0;) {
      Matter& matter = *scored[at];
      chance = std::max(chance, chances[at]);
      ScoreFinding finding = ScoreFinding::kNoLoss;
      if (is_loss_shown(*matter.trial, matter.of->rule, kAnswerErrorRate / static_cast<double>(scores_),
                        kAnswerErrorRate / static_cast<double>(by_config_.size())))
        finding = chance <= kAnswerErrorRate ? ScoreFinding::kLoss : ScoreFinding::kLossOfSomeLaunches;
      if (finding != ScoreFinding::kNoLoss && !matter.can_be_dealt())
        finding = ScoreFinding::kLossInTooFewLaunches;
      matter.judged = judge_score(*matter.trial, matter.of->baseline, *matter.launches, finding);
    }
  }

  [[nodiscard]] double separation_in(const Matter& matter, unsigned deal) const {
    const auto [baseline, config] = dealt_sides(matter.of->baseline, *matter.launches, dealt_, deal);
    return separation_of(*matter.ruler, baseline, config);
  }

  void test_separations(std::vector<Matter>& matters) {
    const auto is_alarm = [](const Matter& one) {
      return one.may_be_separated() && one.judged.verdict == AnswerVerdict::kDifferent;
    };
    if (std::ranges::none_of(matters, is_alarm)) return;
    std::vector<double> largest(deals_.size());
    for (const Matter& matter : matters) {
      if (!matter.may_be_separated()) continue;
      matter.ruler->prepare(first_dealt(*matter.launches), first_dealt(*matter.launches));
      for (std::size_t at = 0; at < deals_.size(); ++at)
        largest[at] = std::max(largest[at], separation_in(matter, deals_[at]));
    }
    for (Matter& matter : matters) {
      if (!is_alarm(matter)) continue;
      const double chance = chance_among(largest, separation_in(matter, deals_.front()));
      const bool is_beyond_all_configs = chance * static_cast<double>(by_config_.size()) <= kAnswerErrorRate;
      if (is_beyond_all_configs || (chance <= kAnswerErrorRate && do_configs_differ())) continue;
      matter.judged.verdict = AnswerVerdict::kUnstable;
      matter.judged.note += "; but answers vary as much from launch to launch, so it may be chance";
    }
  }

  [[nodiscard]] AnswerLaunches first_dealt(const AnswerLaunches& launches) const {
    return {launches.begin(), launches.begin() + static_cast<std::ptrdiff_t>(dealt_)};
  }

  /// One case's launches, each with its place among those of all configs.
  struct Pool {
    Ruler* ruler = nullptr;
    std::vector<std::size_t> sides;  ///< The baseline is 0.
    std::vector<std::pair<std::size_t, const Answer*>> launches;
  };

  std::vector<Pool> pools() {
    std::map<const AnswerCase*, Pool> by_case;
    std::size_t side = 0;
    const auto add = [&](Pool& pool, std::size_t own, const AnswerLaunches& launches) {
      pool.sides.push_back(own);
      for (std::size_t at = 0; at < dealt_; ++at) pool.launches.emplace_back(own * dealt_ + at, launches[at]);
    };
    for (const auto& [config, matters] : by_config_) {
      ++side;
      for (const Matter& matter : matters) {
        if (matter.trial || !matter.can_be_dealt()) continue;
        Pool& pool = by_case[matter.of];
        if (std::exchange(pool.ruler, matter.ruler) == nullptr) add(pool, 0, matter.of->baseline);
        add(pool, side, *matter.launches);
      }
    }
    std::vector<Pool> unequal;
    for (auto& [of, pool] : by_case) {
      AnswerLaunches all;
      for (const auto& [place, launch] : pool.launches) all.push_back(launch);
      if (!are_all_equal(all) && pool.ruler->widest(all) > 1) unequal.push_back(std::move(pool));
    }
    return unequal;
  }

  /// The sum over the configs, so that many wrong ones are more evidence than one, and not less.
  [[nodiscard]] double separation_of_all(std::vector<Pool>& pools,
                                         const std::vector<std::size_t>& ranks) const {
    std::vector<double> largest(by_config_.size() + 1, 1);
    for (Pool& pool : pools) {
      std::ranges::sort(pool.launches, {}, [&](const auto& launch) { return ranks[launch.first]; });
      std::vector<AnswerLaunches> sides(pool.sides.size());
      for (std::size_t at = 0; at < pool.launches.size(); ++at)
        sides[at / dealt_].push_back(pool.launches[at].second);
      for (std::size_t at = 1; at < sides.size(); ++at)
        largest[pool.sides[at]] =
            std::max(largest[pool.sides[at]], separation_of(*pool.ruler, sides[0], sides[at]));
    }
    double sum = 0;
    for (const double separation : largest) sum += std::log(separation);
    return sum;
  }

  /// Deals the launches of all configs together, at random, since there are too many ways to try each.
  bool do_configs_differ() {
    constexpr std::size_t kRandomDeals = 1000;
    if (configs_differ_) return *configs_differ_;
    std::vector<Pool> unequal = pools();
    std::vector<std::size_t> ranks((by_config_.size() + 1) * dealt_);
    std::iota(ranks.begin(), ranks.end(), 0);
    std::mt19937 random(1);
    std::vector<double> sums;
    while (sums.size() < kRandomDeals) {
      sums.push_back(separation_of_all(unequal, ranks));
      std::shuffle(ranks.begin(), ranks.end(), random);
    }
    return configs_differ_.emplace(chance_among(sums, sums.front()) <= kAnswerErrorRate);
  }

  std::deque<Ruler> rulers_;
  std::map<std::string, std::vector<Matter>> by_config_;
  std::size_t scores_ = 0;
  std::size_t dealt_ = kMostLaunchesDealt;
  std::vector<unsigned> deals_;
  std::optional<bool> configs_differ_;
};

}  // namespace

bool are_all_scored(const AnswerLaunches& baseline, const AnswerLaunches& config) {
  const auto is_like_first = [&](const Answer* one) {
    return one != nullptr && one->is_of_questions() && one->kind == baseline.front()->kind;
  };
  return std::ranges::all_of(baseline, is_like_first) && std::ranges::all_of(config, is_like_first);
}

std::vector<JudgedAnswer> judge_answers(const std::vector<AnswerCase>& cases, AnswerFiles& files) {
  return RunJudge(cases, files).judge();
}

JudgedAnswer judge_answer_alone(const AnswerLaunches& baseline, const AnswerLaunches& config,
                                const AnswerRule& rule, AnswerFiles& files, double risk) {
  if (!are_all_scored(baseline, config)) {
    Ruler ruler(files, first_given(baseline), rule);
    return judge_unscored(ruler, baseline, config);
  }
  const ScoreTrial trial(baseline, config);
  return judge_score(trial, baseline, config,
                     is_loss_shown(trial, rule, risk, risk) ? ScoreFinding::kLoss : ScoreFinding::kNoLoss);
}

void hold_for_rounds(JudgedAnswer& judged, const std::string& why, const std::string& remedy) {
  judged.verdict = AnswerVerdict::kUnknown;
  judged.lacks_rounds = true;
  judged.note += "; but " + why;
  judged.remedy = remedy;
}

void sort_answers(std::vector<JudgedAnswer>& answers) {
  std::ranges::stable_sort(
      answers, {}, [](const JudgedAnswer& one) { return std::pair(one.verdict, one.remedy.empty()); });
}

}  // namespace sweepd
