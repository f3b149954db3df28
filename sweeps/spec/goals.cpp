#include "sweeps/spec/goals.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "base/json.hpp"
#include "base/shell.hpp"
#include "base/units.hpp"

namespace sweepd {

SWEEPD_DEFINE_JSON(Target, metric, is_max, limit, unit);
SWEEPD_DEFINE_JSON(CapacitySpec, key, from, to, whole);
SWEEPD_DEFINE_JSON(RaceSpec, metric, within, per, least_rounds, most_rounds);

std::string Target::shown_limit() const {
  return formatted("{} {:.12g}{}{}", is_max ? "at most" : "at least", limit,
                   unit.empty() || unit == "%" ? "" : " ", unit);
}

std::string Target::shown_miss(double value) const {
  return formatted("{} is {}, and must be {}", metric, format_quantity(value, unit), shown_limit());
}

std::string CapacitySpec::variable() const { return "SWEEP_MATRIX_" + variable_suffix(key); }

std::string CapacitySpec::name_of_load(double load) const { return key + "=" + load_text(load); }

std::string load_text(double load) { return formatted("{:.12g}", load); }

std::size_t RaceSpec::most_launches(std::size_t cells) const {
  return most_rounds > 0 ? cells * static_cast<std::size_t>(most_rounds) : 100 + 10 * cells;
}

std::size_t RaceSpec::typical_launches(std::size_t cells) const {
  const std::size_t second = std::min<std::size_t>(cells, 40);
  const std::size_t later = std::min<std::size_t>(cells, 25);
  const std::size_t least = cells * static_cast<std::size_t>(least_rounds);
  return std::clamp(cells + second + later, least, most_launches(cells));
}

}  // namespace sweepd
