#pragma once

// What the name and the unit of a metric say about it.

#include <optional>

#include "sweeps/spec/series_rules.hpp"

namespace sweepd {

/// No working benchmark gives a time, a rate or an amount of memory below zero, nor one of the first two at
/// zero.
enum class Quantity { kOther, kTime, kRate, kMemory };

struct MetricMeaning {
  Better better = Better::kUnknown;
  Quantity quantity = Quantity::kOther;
  std::string unit;
  bool is_spread = false;  ///< Such as a standard deviation, which says nothing of speed.
};

/// By whole words. `unit` is the one that was stated, if any; otherwise the name may hold one.
MetricMeaning meaning_of(std::string_view name, std::string_view unit = "");

/// Whether it only says how values were summed up, as "median" and "p99" do.
bool is_statistic_name(std::string_view name);

/// A metric's name, taken apart into what was measured and how that was summed up.
struct Statistic {
  std::string measured;  ///< "ttft ms" for "p99_ttft_ms". Empty where it is simply the benchmark's time.
  bool is_tail = false;  ///< The mean or a high percentile, which a few slow calls can move.
};
Statistic statistic_in(std::string_view metric);

/// "latency" for "latency_ms" and "latency (us)".
std::string without_unit(const std::string& name);

/// The unit that a stored value is in, or nothing if that is open. sweepd has not always read a unit from a
/// name, and has stored as seconds what was no time.
std::string meant_unit(const std::string& benchmark, const std::string& metric, const std::string& unit);

}  // namespace sweepd
