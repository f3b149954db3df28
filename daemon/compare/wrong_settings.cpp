#include "daemon/compare/wrong_settings.hpp"

#include "base/format.hpp"

namespace sweepd {

WrongSettings::WrongSettings(const RunAnswers& answers, const std::string& along, const std::string& baseline)
    : is_along_configs_(along.empty()) {
  for (const JudgedAnswer& one : answers.against_baseline) {
    const std::string cell = is_along_configs_ ? "" : one.cell;
    if (one.seems_different())
      reasons_.try_emplace(
          {one.config, cell},
          formatted("{}{} is not ranked, as its answers differ from those of {} ({}: {})", one.config,
                    cell.empty() ? "" : " " + cell, baseline, one.name, one.note));
  }
  for (const UnlikeSetting& one : answers.settings) {
    if (one.key == along)
      reasons_.try_emplace(
          {one.config, one.cell},
          formatted("{} is not ranked, as its answers differ from those of {}", one.cell, one.why));
  }
}

const std::string* WrongSettings::find(const std::string& config, const std::string& cell) const {
  // A job without a matrix speaks for all cells of its config.
  for (const std::string& own : {is_along_configs_ ? "" : cell, std::string()}) {
    if (const auto found = reasons_.find({config, own}); found != reasons_.end()) return &found->second;
  }
  return nullptr;
}

}  // namespace sweepd
