#pragma once

#include "results/answers/judged.hpp"

namespace sweepd {

/// The settings of a run that cannot be the best, since their answers are not the same. A job that only
/// checks the answers speaks for the jobs that only measure the speed.
class WrongSettings {
 public:
  /// `along` are matrix keys, or none for the configs.
  WrongSettings(const RunAnswers& answers, const Strings& along, const std::string& baseline);

  /// A sentence on why that one is not ranked; null if it is.
  [[nodiscard]] const std::string* find(const std::string& config, const std::string& cell) const;

  Strings doubts;  ///< On those that are ranked, though their answers could not be compared.

 private:
  bool is_along_configs_;
  std::map<std::pair<std::string, std::string>, std::string> reasons_;  ///< By config and cell.
};

}  // namespace sweepd
