#include "sweeps/spec/extraction.hpp"

#include "base/json.hpp"

namespace sweepd {

SWEEPD_DEFINE_JSON(ExtractRule, regex, path, file, benchmark, metric, unit, better, skip);
SWEEPD_DEFINE_JSON(Extraction, job, rules, reject, settings);

}  // namespace sweepd
