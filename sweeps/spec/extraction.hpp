#pragma once

#include "sweeps/spec/series_rules.hpp"

namespace sweepd {

/// An entry of a job's `extract:`. It has a `regex` or a `path`.
struct ExtractRule {
  std::string regex;
  std::string path;  ///< A JSON Pointer.
  std::string file;  ///< A pattern in the output folder. Empty for what the job prints.
  std::string benchmark;
  std::string metric;
  std::string unit;
  std::optional<Better> better;
  int skip = 0;
};
SWEEPD_DECLARE_JSON(ExtractRule);

struct Extraction {
  std::string job;  ///< The name of a benchmark that has no other.
  std::vector<ExtractRule> rules;
  Strings reject;
  SettingChoices settings;
};
SWEEPD_DECLARE_JSON(Extraction);

}  // namespace sweepd
