#pragma once

#include "base/names.hpp"
#include "base/types.hpp"

namespace sweepd {

enum class Better { kLower, kHigher, kUnknown };
constexpr auto names_of(Better /*tag*/) { return std::array{"lower", "higher", "unknown"}; }

/// For a `better` that leaves sweepd, where it has always been one of two words.
constexpr Better published(Better better) { return better == Better::kUnknown ? Better::kLower : better; }

/// An entry of a job's `metrics:`, which overrides what a reader takes a metric for.
struct MetricRule {
  std::string pattern;
  std::optional<std::string> unit;  ///< Of the values in the file.
  std::optional<Better> better;
  std::optional<bool> main;
  Strings inputs;  ///< The columns of a Triton perf_report that are no providers.
};
SWEEPD_DECLARE_JSON(MetricRule);

/// `*` stands for any text. Nothing else is special, since names hold brackets.
bool matches_name(std::string_view pattern, std::string_view name);

}  // namespace sweepd
