#pragma once

// What an attempt's ending means for its task. Decisions only.

#include <optional>

#include "db/run_store.hpp"
#include "db/task_store.hpp"
#include "envmgr/environment.hpp"
#include "runners/step.hpp"
#include "sweeps/spec/spec.hpp"
#include "sweeps/spec/states.hpp"

namespace sweepd {

/// `record` is absent for an attempt that was lost. `output_problem` is empty if its files were sound.
AttemptResult judge_attempt(const std::optional<ExitRecord>& record, const std::string& output_problem,
                            bool cancelled);

/// `task` is as it was before this attempt.
bool should_run_again(const TaskRow& task, const JobSpec& job, const AttemptResult& result, int reruns);

}  // namespace sweepd
