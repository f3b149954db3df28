#pragma once

#include <compare>
#include <string>

namespace sweepd {

/// What names a series within a config: one metric of one benchmark, in one job and cell.
struct SeriesKey {
  std::string job;
  std::string cell;
  std::string benchmark;
  std::string variant;
  std::string metric;

  auto operator<=>(const SeriesKey&) const = default;  // NOLINT(modernize-use-nullptr): it has no 0.

  /// For a type that is derived from this one.
  [[nodiscard]] const SeriesKey& key() const { return *this; }
  /// One text for each key. The database stores it, so it never changes.
  [[nodiscard]] std::string text() const {
    return job + '\n' + cell + '\n' + benchmark + '\n' + variant + '\n' + metric;
  }
  /// Stands for all metrics of its benchmark.
  [[nodiscard]] SeriesKey without_metric() const { return {job, cell, benchmark, variant, ""}; }
  /// Stands for all variants of its benchmark.
  [[nodiscard]] SeriesKey without_variant() const { return {job, cell, benchmark, "", metric}; }
};

}  // namespace sweepd
