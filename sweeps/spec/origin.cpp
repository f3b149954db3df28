#include "sweeps/spec/origin.hpp"

#include "base/json.hpp"
#include "base/text.hpp"

namespace sweepd {

SWEEPD_DEFINE_JSON(KeptHistory, place, kind, ledger);

void Origin::take_ci(CiInfo info, const Variables& environment) {
  ci = std::move(info);
  const auto has = [&](const char* name) { return !is_one_of(value_or(environment, name), {"", "false"}); };
  is_change_request = has("CI_MERGE_REQUEST_IID") || has("CI_EXTERNAL_PULL_REQUEST_IID") ||
                      has("BUILDKITE_PULL_REQUEST") || (has("JENKINS_URL") && has("CHANGE_ID"));
}

}  // namespace sweepd
