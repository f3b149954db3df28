#include "runners/host/finding.hpp"

#include "base/json.hpp"

namespace sweepd {

SWEEPD_DEFINE_JSON(Finding, check, status, detail, remedy);

Finding finding_that(bool is_well, const std::string& check, const std::string& detail, Health otherwise,
                     const std::string& remedy) {
  return {check, is_well ? Health::kOk : otherwise, detail, is_well ? "" : remedy};
}

}  // namespace sweepd
