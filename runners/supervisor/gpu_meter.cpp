#include "runners/supervisor/gpu_meter.hpp"

#include <algorithm>

namespace sweepd {

GpuMeter::GpuMeter(const GpuBackend& backend, const GpuChoice& gpus)
    : backend_(backend),
      gpus_(gpus),
      is_divided_(std::ranges::any_of(gpus.gpus, &ChosenGpu::is_partition)),
      counter_at_start_(is_divided_ ? std::nullopt : backend.energy_so_far(gpus)) {}

void GpuMeter::take(int index, const GpuSample& sample) {
  if (duration_ && cards_.contains(index)) return;
  Card& card = cards_[index];
  card.peak_memory = std::max(card.peak_memory, sample.memory_used);
  if (!sample.power) return;
  card.energy += (card.power.value_or(*sample.power) + *sample.power) / 2 * (sample.time - card.time);
  card.power = sample.power;
  card.time = sample.time;
}

void GpuMeter::stop() {
  duration_ = clock_.elapsed();
  const std::optional<double> now = counter_at_start_ ? backend_.energy_so_far(gpus_) : std::nullopt;
  // The counter starts again when the driver is reloaded.
  if (now && counter_at_start_ && *now >= *counter_at_start_) counted_ = *now - *counter_at_start_;
}

GpuCosts GpuMeter::costs() const {
  if (!duration_ || is_divided_ || cards_.size() < gpus_.gpus.size()) return {counted_};
  GpuCosts costs{0, true, 0};
  for (const auto& [index, card] : cards_) {
    costs.energy =
        costs.energy && card.power
            ? std::optional(*costs.energy + card.energy + *card.power * (duration_->count() - card.time))
            : std::nullopt;
    costs.peak_memory = costs.peak_memory && card.peak_memory
                            ? std::optional(*costs.peak_memory + *card.peak_memory * kMiB)
                            : std::nullopt;
  }
  if (counted_) {
    costs.energy = counted_;
    costs.is_estimate = false;
  }
  return costs;
}

}  // namespace sweepd
