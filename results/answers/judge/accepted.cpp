#include "results/answers/judge/accepted.hpp"

#include <algorithm>

#include "base/json.hpp"
#include "results/answers/judge/closeness.hpp"
#include "results/answers/judge/deals.hpp"
#include "results/answers/judge/judge.hpp"
#include "results/answers/judge/separation.hpp"

namespace sweepd {
namespace {

/// For all of a night's scores together. A nightly has hundreds of looks a year.
constexpr double kRiskOfNight = 0.01;
/// Enough to know the noise of one that varies.
constexpr std::size_t kMostAccepted = 8;
/// How far beyond its allowance one must be while its noise is known from fewer launches.
constexpr double kPlainSeparation = 10;
/// Launches that are no farther apart need not be kept to show their noise.
constexpr double kSteadyDistance = 0.1;

AnswerLaunches launches_in(const std::vector<Answer>& answers) {
  AnswerLaunches launches;
  for (const Answer& answer : answers) launches.push_back(&answer);
  return launches;
}

void add_launches(std::vector<Answer>& answers, const AnswerLaunches& launches) {
  for (const Answer* launch : launches) {
    if (launch != nullptr && launch->kind != AnswerKind::kBroken) answers.push_back(*launch);
  }
}

class NightJudge {
 public:
  NightJudge(const AnswersOfNight& night, AcceptedAnswer& accepted, AnswerFiles& files, double risk)
      : night_(night),
        accepted_(accepted),
        files_(files),
        rule_(night.rule_of(accepted)),
        risk_(risk),
        tonight_(night.answers.of(accepted)) {}

  JudgedAnswer judge() {
    const AnswerLaunches before = launches_in(accepted_.launches);
    JudgedAnswer judged = judge_answer_alone(before, tonight_, rule_, files_, risk_);
    if (judged.verdict == AnswerVerdict::kDifferent && !night_.is_on_line && accepted_.first_bad_run != 0)
      judged = against_latest(judged);
    if (judged.verdict == AnswerVerdict::kDifferent && !judged.score) weigh_evidence(judged, before);
    static_cast<AnswerKey&>(judged) = accepted_;
    judged.last_good_run = accepted_.last_good_run;
    update(judged);
    judged.first_run = accepted_.first_bad_run;
    return judged;
  }

  /// For a new answer, and one that tonight agrees with. A steady one stays as it is, since a fair rewrite is
  /// no noise, and must not widen the allowance.
  void take_as_good() {
    if (!asks_same_questions()) accepted_ = {accepted_.key()};
    if (!accepted_.is_steady) add_launches(accepted_.launches, tonight_);
    settle();
  }

 private:
  [[nodiscard]] bool asks_same_questions() const {
    if (accepted_.launches.empty() || tonight_.front() == nullptr) return true;
    const Questions& before = accepted_.launches.front().questions;
    return before.ids == tonight_.front()->questions.ids && before.docs == tonight_.front()->questions.docs;
  }

  [[nodiscard]] JudgedAnswer against_latest(const JudgedAnswer& against_accepted) const {
    const AnswerLaunches latest =
        accepted_.latest.empty() ? AnswerLaunches{nullptr} : launches_in(accepted_.latest);
    JudgedAnswer judged = judge_answer_alone(latest, tonight_, rule_, files_, risk_);
    judged.note = "it is as in the line's last run, and not as accepted there";
    return judged.is_alike() ? judged : against_accepted;
  }

  /// While its noise is known from few launches, a night may differ only because the job varies or is
  /// unseeded.
  void weigh_evidence(JudgedAnswer& judged, const AnswerLaunches& before) const {
    if (accepted_.is_steady || before.size() >= kMostAccepted ||
        !are_of_one_form(before.front(), tonight_.front()))
      return;
    Ruler ruler(files_, before.front(), rule_);
    if (before.size() > 1 && separation_of(ruler, before, tonight_) > kPlainSeparation) return;
    AnswerLaunches since = launches_in(accepted_.latest);
    append(since, tonight_);
    if (since.size() == 1)
      return hold_for_rounds(judged, "one launch cannot tell that from a job that varies", "run it again");
    if (before.size() < kFewestLaunchesOfAnswer && !are_all_equal(since) &&
        separation_of(ruler, since, before) <= kPlainSeparation)
      judged = {.note = "it varies, and too few launches have shown by how much"};
  }

  void update(const JudgedAnswer& judged) {
    if (judged.verdict == AnswerVerdict::kDifferent || judged.lacks_rounds) {
      if (accepted_.first_bad_run == 0) accepted_.first_bad_run = night_.run;
      // An earlier launch stays only to show that the new answer is steady.
      std::erase_if(accepted_.latest, [&](const Answer& one) {
        return !are_all_equal({&one, tonight_.front()});
      });
      add_launches(accepted_.latest, tonight_);
      return keep_last(accepted_.latest, are_all_equal(tonight_) ? 2 : kMostAccepted);
    }
    const bool is_doubtful_loss = judged.score && !judged.score->low && !judged.remedy.empty();
    if (judged.verdict == AnswerVerdict::kUnstable || is_doubtful_loss) return;
    // Nothing can be concluded from the accepted launches, so the latest replace them, and may be steady.
    if (judged.lacks_files || !judged.remedy.empty()) accepted_ = {accepted_.key()};
    if (judged.is_alike() || judged.score || accepted_.is_steady) return take_as_good();
    add_launches(accepted_.launches, tonight_);
    keep_last(accepted_.launches, kMostAccepted / 2);
    settle();
  }

  [[nodiscard]] bool are_steady(const AnswerLaunches& launches) const {
    if (launches.size() < 2) return false;
    if (launches.front()->is_of_questions()) return are_all_equal(launches);
    const double widest = Ruler(files_, launches.front(), rule_).widest(launches);
    // Then a step within rounding lies between the first and the last, and no noise.
    const bool has_repeated = are_all_equal({launches.end() - 2, launches.end()});
    return widest <= (has_repeated ? 1 : kSteadyDistance);
  }

  void settle() {
    std::vector<Answer> all = std::move(accepted_.launches);
    const bool is_steady = accepted_.is_steady || are_steady(launches_in(all));
    all.resize(std::min(all.size(), is_steady ? 1 : kMostAccepted));
    accepted_ = {accepted_.key(), std::move(all), is_steady, night_.run};
  }

  const AnswersOfNight& night_;
  AcceptedAnswer& accepted_;
  AnswerFiles& files_;
  AnswerRule rule_;
  double risk_;
  AnswerLaunches tonight_;
};

}  // namespace

SWEEPD_DEFINE_JSON(AcceptedAnswer, job, cell, name, launches, is_steady, last_good_run, first_bad_run,
                   latest);
SWEEPD_DEFINE_JSON(AcceptedAnswers, config, is_only_config, answers);

std::set<std::string> AcceptedAnswers::file_names() const {
  std::set<std::string> names;
  for (const AcceptedAnswer& one : answers) {
    for (const std::vector<Answer>* launches : {&one.launches, &one.latest}) {
      for (const Answer& launch : *launches) {
        if (launch.has_file()) names.insert(file_name_of(launch));
      }
    }
  }
  return names;
}

void take_acknowledgements(AcceptedAnswers& accepted,
                           const std::function<bool(const AcceptedAnswer&)>& is_accepted) {
  for (AcceptedAnswer& one : accepted.answers) {
    if (one.first_bad_run == 0 || !is_accepted(one)) continue;
    one.launches = std::exchange(one.latest, {});
    one.last_good_run = std::exchange(one.first_bad_run, 0);
    one.is_steady = one.launches.size() > 1 && are_all_equal(launches_in(one.launches));
  }
  std::erase_if(accepted.answers, [](const AcceptedAnswer& one) { return one.launches.empty(); });
}

std::vector<JudgedAnswer> judge_against_accepted(const AnswersOfNight& night, AcceptedAnswers& accepted,
                                                 AnswerFiles& files) {
  std::erase_if(accepted.answers,
                [&](const AcceptedAnswer& one) { return night.rule_of(one).ignore == true; });
  const auto scores = std::ranges::count_if(
      accepted.answers, [](const AcceptedAnswer& one) { return one.launches.front().is_of_questions(); });
  const double risk = kRiskOfNight / static_cast<double>(std::max<std::ptrdiff_t>(scores, 1));
  std::vector<JudgedAnswer> judged = night.judged_before;
  std::set<AnswerKey> known(judged.begin(), judged.end());
  for (AcceptedAnswer& one : accepted.answers) {
    const bool is_due = known.insert(one).second && one.last_good_run != night.run;
    if (is_due && !night.answers.of(one).empty())
      judged.push_back(NightJudge(night, one, files, risk).judge());
  }
  for (const AnswerKey& key : night.answers.keys()) {
    if (known.contains(key)) continue;
    NightJudge(night, accepted.answers.emplace_back(AcceptedAnswer{key}), files, risk).take_as_good();
    if (!accepted.answers.back().launches.empty()) continue;
    // It is broken in every launch.
    const AnswerLaunches broken{first_given(night.answers.of(key))};
    static_cast<AnswerKey&>(judged.emplace_back(judge_answer_alone(broken, broken, {}, files, risk))) = key;
  }
  std::erase_if(accepted.answers, [](const AcceptedAnswer& one) { return one.launches.empty(); });
  sort_answers(judged);
  return judged;
}

}  // namespace sweepd
