#include "daemon/compare/wrong_settings.hpp"

#include "base/format.hpp"
#include "base/text.hpp"

namespace sweepd {

WrongSettings::WrongSettings(const RunAnswers& answers, const Strings& along, const std::string& baseline)
    : is_along_configs_(along.empty()) {
  std::set<std::string> unjudged;
  for (const JudgedAnswer& one : answers.against_baseline) {
    const std::string cell = is_along_configs_ ? "" : one.cell;
    if (!one.seems_different() && !one.remedy.empty() && unjudged.insert(one.config).second)
      doubts.push_back(formatted("{} may be wrong, as its answers could not be compared ({}: {})", one.config,
                                 one.name, one.note));
    if (one.seems_different())
      reasons_.try_emplace(
          {one.config, cell},
          formatted("{}{} is not ranked, as its answers differ from those of {} ({}: {})", one.config,
                    cell.empty() ? "" : " " + cell, baseline, one.name, one.note));
  }
  for (const UnlikeSetting& one : answers.settings) {
    if (is_listed(along, one.key) && one.is_unjudged && unjudged.insert(one.cell).second)
      doubts.push_back(formatted("{} may be wrong, as its answers could not be compared with those of {}",
                                 one.cell, one.why));
    if (is_listed(along, one.key) && !one.is_unjudged)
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
