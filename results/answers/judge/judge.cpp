#include "results/answers/judge/judge.hpp"

#include <algorithm>
#include <deque>

#include "base/format.hpp"
#include "base/text.hpp"
#include "results/answers/judge/closeness.hpp"
#include "results/answers/judge/deals.hpp"
#include "results/answers/judge/joint_deals.hpp"
#include "results/answers/judge/score_verdict.hpp"

namespace sweepd {
namespace {

/// Just over the 1 in 35 of four rounds. The rest of the error rate is for a config whose own deals are so
/// plain that the launches of all configs need not be set against each other.
constexpr double kRiskOfDeals = 0.03;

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
           matter.ruler->can_measure(matter.of->baseline.front(), matter.launches->front());
  }

  /// The largest loss must beat the other deals of all scores, the next those of the rest, and so on.
  void judge_scores(std::vector<Matter>& matters) const {
    const auto size_of = [&](const Matter* matter, const Deal& deal) {
      return matter->can_be_dealt() ? matter->trial->size_in_deal(deal) : 0;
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
      matter.judged =
          judge_score(*matter.trial, matter.of->baseline, *matter.launches, matter.of->rule, finding);
    }
  }

  void add_dealt(AnswerLaunches& all, const AnswerLaunches& launches) const {
    all.insert(all.end(), launches.begin(), launches.begin() + static_cast<std::ptrdiff_t>(dealt_));
  }

  /// In each deal.
  [[nodiscard]] std::vector<double> separations_of(const Matter& matter) const {
    AnswerLaunches all;
    add_dealt(all, matter.of->baseline);
    add_dealt(all, *matter.launches);
    const DistanceTable table(*matter.ruler, all);
    std::vector<double> separations;
    separations.reserve(deals_.size());
    for (const Deal& deal : deals_) separations.push_back(table.separation(deal.baseline, deal.config));
    return separations;
  }

  void test_separations(std::vector<Matter>& matters) {
    const auto is_alarm = [](const Matter& one) {
      return one.may_be_separated() && one.judged.verdict == AnswerVerdict::kDifferent;
    };
    if (std::ranges::none_of(matters, is_alarm)) return;
    std::vector<double> largest(deals_.size());
    for (const Matter& matter : matters) {
      if (matter.may_be_separated())
        std::ranges::transform(largest, separations_of(matter), largest.begin(), std::ranges::max);
    }
    for (Matter& matter : matters) {
      if (!is_alarm(matter)) continue;
      const double chance = chance_among(largest, separations_of(matter).front());
      const bool is_plain =
          chance * static_cast<double>(by_config_.size()) <= kAnswerErrorRate - kRiskOfDeals;
      if (is_plain || (chance <= kRiskOfDeals && (by_config_.size() == 1 || do_configs_differ()))) continue;
      matter.judged.verdict = AnswerVerdict::kUnstable;
      matter.judged.note += "; but answers vary as much from launch to launch, so it may be chance";
    }
  }

  bool do_configs_differ() {
    if (configs_differ_) return *configs_differ_;
    std::map<const AnswerCase*, AnswerPool> by_case;
    std::size_t side = 0;
    for (const auto& [config, matters] : by_config_) {
      ++side;
      for (const Matter& matter : matters) {
        if (matter.trial || !matter.can_be_dealt()) continue;
        AnswerPool& pool = by_case.try_emplace(matter.of, AnswerPool{matter.ruler, {0}}).first->second;
        if (pool.launches.empty()) add_dealt(pool.launches, matter.of->baseline);
        pool.sides.push_back(side);
        add_dealt(pool.launches, *matter.launches);
      }
    }
    std::vector<AnswerPool> pools;
    pools.reserve(by_case.size());
    for (auto& [of, pool] : by_case) pools.push_back(std::move(pool));
    return configs_differ_.emplace(chance_of_separations(pools, side + 1, dealt_) <= kRiskOfDeals);
  }

  std::deque<Ruler> rulers_;
  std::map<std::string, std::vector<Matter>> by_config_;
  std::size_t scores_ = 0;
  std::size_t dealt_ = kMostLaunchesDealt;
  std::vector<Deal> deals_;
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
  return judge_score(trial, baseline, config, rule,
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
