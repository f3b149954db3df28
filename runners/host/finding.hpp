#pragma once

#include "base/names.hpp"
#include "base/types.hpp"

namespace sweepd {

/// A warning is about the quality of the numbers; an error keeps sweeps from running.
enum class Health { kOk, kNote, kWarning, kError };
constexpr auto names_of(Health /*tag*/) { return std::array{"ok", "note", "warning", "error"}; }

/// One line of `sweepctl doctor`. Any that is not ok has a remedy.
struct Finding {
  std::string check;
  Health status = Health::kOk;
  std::string detail;
  std::string remedy;
};
SWEEPD_DECLARE_JSON(Finding);

/// Ok, or else `otherwise` with the remedy.
Finding finding_that(bool is_well, const std::string& check, const std::string& detail, Health otherwise,
                     const std::string& remedy);

}  // namespace sweepd
