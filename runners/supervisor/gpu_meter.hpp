#pragma once

#include "base/clock.hpp"
#include "runners/host/telemetry.hpp"

namespace sweepd {

/// Measures the energy and the memory that a job takes of its cards, from the moment that it is made.
class GpuMeter {
 public:
  GpuMeter(const GpuBackend& backend, const GpuChoice& gpus);

  void take(int index, const GpuSample& sample);
  /// The job has ended. A later sample counts only for a card that has none.
  void stop();
  /// Nothing unless it was stopped.
  [[nodiscard]] GpuCosts costs() const;

 private:
  struct Card {
    std::optional<double> power;  ///< The latest.
    double time = 0;              ///< Of that.
    double energy = 0;            ///< Until then.
    std::optional<double> peak_memory;
  };

  const GpuBackend& backend_;
  const GpuChoice& gpus_;
  bool is_divided_;  ///< By MIG, where the readings are those of the whole card.
  std::optional<double> counter_at_start_;
  std::optional<double> counted_;
  Stopwatch clock_;
  std::optional<Seconds> duration_;
  std::map<int, Card> cards_;
};

}  // namespace sweepd
