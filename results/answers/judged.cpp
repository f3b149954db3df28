#include "results/answers/judged.hpp"

#include "base/json.hpp"

namespace sweepd {

SWEEPD_DEFINE_JSON(ScoreChange, baseline_value, value, better, low, high, p);
SWEEPD_DEFINE_JSON(JudgedAnswer, job, cell, name, config, verdict, note, remedy, lacks_rounds, lacks_files,
                   lacks_questions, score, rms, worst, allowance, pair, lines, last_good_run, first_run);
SWEEPD_DEFINE_JSON(UnlikeSetting, config, job, cell, key, why, is_unjudged, unproven_against);
SWEEPD_DEFINE_JSON(RunAnswers, against_baseline, against_accepted, accepted_run, is_on_own_line, printed,
                   settings, whole_jobs, kept_files, replaced_run);

}  // namespace sweepd
