#include "results/answers/judge/settings.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "results/answers/judge/closeness.hpp"
#include "results/answers/judge/deals.hpp"
#include "results/answers/judge/judge.hpp"

namespace sweepd {
namespace {

class SettingsJudge {
 public:
  SettingsJudge(const JobSpec& job, const ConfigAnswers& answers, AnswerFiles& files)
      : job_(job), answers_(answers), files_(files) {
    for (const AnswerKey& key : answers.keys()) {
      if (key.job == job.name && rule_for_answer(job.answers, key.name).ignore != true)
        names_[key.cell].insert(key.name);
    }
  }

  /// Its worst answer, unless all are alike or may be.
  std::optional<JudgedAnswer> worst_of(const std::string& first, const std::string& cell) {
    const bool has_own_names = !std::ranges::includes(names_[first], names_[cell]);
    const double risk = kAnswerErrorRate / static_cast<double>(job_.cells.size() * names_[first].size());
    std::optional<JudgedAnswer> worst;
    for (const std::string& name : names_[first]) {
      const AnswerLaunches reference = answers_.of({job_.name, first, name});
      const AnswerLaunches own = answers_.of({job_.name, cell, name});
      const Answer* given = first_given(own);
      if (given == nullptr ? has_own_names : is_of_other_inputs(*first_given(reference), *given)) continue;
      JudgedAnswer judged =
          judge_answer_alone(reference, own, rule_for_answer(job_.answers, name), files_, risk);
      judged.name = name;
      if (judged.seems_different()) return judged;
      if (!judged.remedy.empty()) worst = std::move(judged);
    }
    return worst;
  }

 private:
  static bool is_of_other_inputs(const Answer& reference, const Answer& own) {
    return reference.kind == own.kind && reference.shape != own.shape;
  }

  const JobSpec& job_;
  const ConfigAnswers& answers_;
  AnswerFiles& files_;
  std::map<std::string, std::set<std::string>> names_;  ///< By cell.
};

}  // namespace

std::vector<UnlikeSetting> unlike_settings(const std::string& config, const JobSpec& job,
                                           const ConfigAnswers& answers, AnswerFiles& files) {
  SettingsJudge judge(job, answers, files);
  std::vector<UnlikeSetting> unlike;
  StringMap firsts;  // By a key and the rest of the cell.
  const auto has_enough_launches = [&](const std::string& cell) {
    return answers.places.at({job.name, cell}).size() >= kFewestLaunchesOfAnswer;
  };
  for (const Cell& cell : job.cells) {
    const std::string name = cell_name(cell);
    if (!answers.places.contains({job.name, name})) continue;
    for (const MatrixValue& value : cell.values) {
      if (!value.member_of.empty()) continue;
      const std::string& first =
          firsts.try_emplace(value.key + "\n" + cell_name_without(cell, value.key), name).first->second;
      if (const auto worst = first == name ? std::nullopt : judge.worst_of(first, name))
        unlike.push_back({config, job.name, name, value.key,
                          formatted("{} ({}: {})", first, worst->name, worst->note),
                          !worst->seems_different(),
                          has_enough_launches(first) && has_enough_launches(name) ? "" : first});
    }
  }
  return unlike;
}

}  // namespace sweepd
