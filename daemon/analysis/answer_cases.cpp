#include "daemon/analysis/answer_cases.hpp"

#include <algorithm>
#include "results/answers/judge/settings.hpp"

namespace sweepd {
namespace {

std::vector<AnswerRule> answer_rules_of(const RunSpec& spec, const std::string& job) {
  const auto found = std::ranges::find(spec.jobs, job, &JobSpec::name);
  return found == spec.jobs.end() ? std::vector<AnswerRule>() : found->answers;
}

}  // namespace

AnswerRule rule_in(const RunSpec& spec, const AnswerKey& key) {
  return rule_for_answer(answer_rules_of(spec, key.job), key.name);
}

bool is_only_printed(const RunSpec& spec, const AnswerKey& key) {
  return key.name == kPrintedAnswer && spec.purpose.compares_printed() &&
         !names_printed_answer(answer_rules_of(spec, key.job));
}

std::vector<AnswerCase> answer_cases(const RunSpec& spec, const ConfigAnswers& baseline,
                                     const std::map<std::string, const ConfigAnswers*>& configs) {
  std::vector<AnswerKey> keys = baseline.keys();
  for (const auto& [config, answers] : configs) append(keys, answers->keys());
  std::vector<AnswerCase> cases;
  for (const AnswerKey& key : std::set(keys.begin(), keys.end())) {
    AnswerCase one{key, rule_in(spec, key), baseline.of(key)};
    for (const auto& [config, answers] : configs) {
      if (AnswerLaunches launches = answers->of(key); !launches.empty())
        one.configs[config] = std::move(launches);
    }
    if (!one.baseline.empty() && one.rule.ignore != true) cases.push_back(std::move(one));
  }
  return cases;
}

std::vector<UnlikeSetting> unlike_settings_of_run(const RunSpec& spec,
                                                  const std::map<std::string, ConfigAnswers>& configs,
                                                  AnswerFiles& files) {
  std::vector<UnlikeSetting> found;
  for (JobSpec job : spec.jobs) {
    if (is_only_printed(spec, {job.name, "", kPrintedAnswer}))
      job.answers.push_back({.pattern = kPrintedAnswer, .ignore = true});
    for (const auto& [config, answers] : configs) append(found, unlike_settings(config, job, answers, files));
  }
  return found;
}

}  // namespace sweepd
