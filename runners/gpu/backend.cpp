#include "runners/gpu/backend.hpp"

#include <algorithm>

#include "base/json.hpp"
#include "base/text.hpp"

namespace sweepd {
namespace {

const ChosenGpu* find_card(const std::vector<ChosenGpu>& gpus, const std::string& uuid) {
  const auto found = std::ranges::find(gpus, uuid, &ChosenGpu::uuid);
  return found == gpus.end() ? nullptr : &*found;
}

}  // namespace

SWEEPD_DEFINE_JSON(ChosenGpu, index, uuid, device, locked, bus, memory_errors);
SWEEPD_DEFINE_JSON(GpuReading, uuid, sample, has_reasons, fault, memory_errors, is_persistent, has_display);
SWEEPD_DEFINE_JSON(OwnStep, mark, supervisor);
SWEEPD_DEFINE_JSON(GpuChoice, gpus, sample_fields, own_steps, is_shared);

const ChosenGpu* CardList::find(const std::string& uuid) const { return find_card(cards, uuid); }
const ChosenGpu* GpuChoice::find(const std::string& uuid) const { return find_card(gpus, uuid); }

Strings GpuChoice::uuids() const {
  Strings cards;
  for (const ChosenGpu& gpu : gpus) {
    if (!is_listed(cards, gpu.uuid)) cards.push_back(gpu.uuid);
  }
  return cards;
}

std::string GpuChoice::devices() const {
  Strings names;
  for (const ChosenGpu& gpu : gpus) names.push_back(gpu.device);
  return join(names, ",");
}

}  // namespace sweepd
