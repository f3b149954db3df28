#pragma once

#include <map>
#include <optional>
#include <string>

#include "results/alert.hpp"
#include "results/trend/suspicion.hpp"

namespace sweepd {

/// A loss that no alert stands for yet.
struct Loss {
  AlertedSeries series;
  std::vector<std::size_t> onsets;  ///< The likeliest first.
  bool has_lasted = false;
  bool undoes_gain = false;  ///< As in a LevelStep.
};

/// Where one series of a run stands against the earlier nights. All is on its Scale, and not signed.
struct Standing {
  std::size_t nights = 0;  ///< Earlier ones that count.
  bool can_judge = false;  ///< If not, they are too few.
  double level = 0;        ///< Under an open alert, the one that it has left.
  double last_night = 0;
  double tonight = 0;
  Spread spread;
  bool is_alerted = false;  ///< By an open alert, from which it has not recovered.
  std::optional<AlertedSeries> suspected;
  std::int64_t confirming_run = 0;  ///< Of that suspicion, if one is queued.
};

/// By config, and then by the index of the series.
using Standings = std::map<std::string, std::map<std::size_t, Standing>>;

}  // namespace sweepd
