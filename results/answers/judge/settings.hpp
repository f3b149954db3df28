#pragma once

#include "results/answers/judged.hpp"
#include "results/answers/launches.hpp"
#include "results/answers/shelf.hpp"
#include "sweeps/spec/job_spec.hpp"

namespace sweepd {

/// Along each key of the job's matrix, sets every cell's answers beside those of the key's first value. An
/// answer whose shape or name changes with the key is of other inputs, and says nothing.
std::vector<UnlikeSetting> unlike_settings(const std::string& config, const JobSpec& job,
                                           const ConfigAnswers& answers, AnswerFiles& files);

}  // namespace sweepd
