#include "results/alert.hpp"

#include "base/json.hpp"

namespace sweepd {

SWEEPD_DEFINE_JSON(AlertedSeries, job, cell, matrix, benchmark, variant, metric, unit, level, value,
                   recovered_in);
SWEEPD_DEFINE_JSON(Alert, id, state, line, config, last_good_run, first_run, raised_by, series, host_changes,
                   was_confirmed, culprit_commit, culprit_packages, cause, note, news, inquiries, follow_ups,
                   is_under_way);

}  // namespace sweepd
