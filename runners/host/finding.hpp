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

/// For a setting that a sweep can tune. It is well if it is right now, or if the host's defaults see to it.
Finding tunable(const std::string& check, bool is_right, bool is_in_defaults, const std::string& detail,
                const std::string& setting);
/// The remedy itself, or in a container, which cannot change its host, what helps there.
std::string remedy_on_host(const std::string& remedy);

}  // namespace sweepd
