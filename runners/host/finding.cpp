#include "runners/host/finding.hpp"

#include "base/json.hpp"
#include "runners/host/container.hpp"

namespace sweepd {

SWEEPD_DEFINE_JSON(Finding, check, status, detail, remedy);

Finding finding_that(bool is_well, const std::string& check, const std::string& detail, Health otherwise,
                     const std::string& remedy) {
  return {check, is_well ? Health::kOk : otherwise, detail, is_well ? "" : remedy};
}

Finding tunable(const std::string& check, bool is_right, bool is_in_defaults, const std::string& detail,
                const std::string& setting) {
  return finding_that(
      is_right || is_in_defaults, check,
      detail + (!is_right && is_in_defaults ? "; the host's defaults tune it for each run" : ""),
      Health::kWarning,
      remedy_on_host(formatted("set 'machine: {{{}}}' in the sweep or the host's defaults", setting)));
}

std::string remedy_on_host(const std::string& remedy) {
  if (!is_in_container()) return remedy;
  return "only the container's host can change this; compare configs within one run, where they bear it "
         "alike";
}

}  // namespace sweepd
