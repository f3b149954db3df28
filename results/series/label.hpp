#pragma once

#include <optional>

#include "results/identity/settings.hpp"
#include "results/stats/samples.hpp"

namespace sweepd {

/// A series as one run has stored it.
struct StoredSeries {
  Series series;
  std::string varied;  ///< Its variant, as VariedSettings names it.
  std::string settings;
  std::string folder;  ///< Of its sweep.
};

/// All that decides which series of another side a stored one goes with.
struct Label : SeriesName {
  /// `unit` is the one that its values are in.
  Label(const StoredSeries& stored, const std::string& unit, const Renames& renames);

  /// The same for names that differ only in what passes, in what was measured, or in a unit of one dimension.
  std::string family;
  // Two parts of that.
  std::string benchmark;
  std::string metric;

  std::string dimension;
  /// What the file gave its values in, for a side that lacks a unit. Nothing if that is not known.
  std::optional<std::string> stated_unit;
  bool is_model = false;      ///< Its format names a benchmark after the model.
  std::string asked_variant;  ///< Without the amounts of work that 0.2.0 stored in it.
  std::string settings;
};

/// The stored settings, with those amounts of work among its facts.
std::string settings_with_work(const StoredSeries& stored);

/// The rounded mean length of prompts that 0.2.0 stored in the variant of vLLM's results. Empty for others.
std::string stored_length(const Label& label);

/// Whether their variants and units can be those of one thing, of which one side says less than the other. If
/// so, how far their amounts of work lie apart.
std::optional<double> distance_between(const Label& one, const Label& other);

}  // namespace sweepd
