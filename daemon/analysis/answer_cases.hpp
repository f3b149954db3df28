#pragma once

#include "results/answers/judge/judge.hpp"
#include "results/answers/launches.hpp"
#include "sweeps/spec/spec.hpp"

namespace sweepd {

/// What the job says of it. Nothing, if the spec has no such job.
AnswerRule rule_in(const RunSpec& spec, const AnswerKey& key);

/// Whether it is what a job has printed for `ab`, which the job has not made an answer.
bool is_only_printed(const RunSpec& spec, const AnswerKey& key);

/// Each answer that a config or the baseline has, wherever both have a launch. `configs` are by name.
std::vector<AnswerCase> answer_cases(const RunSpec& spec, const ConfigAnswers& baseline,
                                     const std::map<std::string, const ConfigAnswers*>& configs);

/// The cells of all jobs and configs whose answers are not those of their neighbours in the matrix.
std::vector<UnlikeSetting> unlike_settings_of_run(const RunSpec& spec,
                                                  const std::map<std::string, ConfigAnswers>& configs,
                                                  AnswerFiles& files);

}  // namespace sweepd
