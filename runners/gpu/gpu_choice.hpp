// Which of the host's cards a run gets, and the names by which its jobs ask for them. Decisions only.
#pragma once

#include <optional>

#include "runners/gpu/backend.hpp"

namespace sweepd {

/// The lists hold indexes, UUIDs or "all". A card in MIG mode stands for its devices.
struct GpuWish {
  Strings wanted;
  Strings allowed;                 ///< By the host file. Empty: any.
  std::optional<Strings> visible;  ///< The submitter's CUDA_VISIBLE_DEVICES.
  /// The devices that the run got before. They replace the rest, since indexes shift when a card goes.
  Strings earlier;
  /// With this many it can go on without the cards that do not answer. Nothing: it needs them all.
  std::optional<std::size_t> enough;
  bool may_have_moved = false;  ///< As a pod does, which can get other cards when it is made again.
};

/// Throws an Error for a GPU that the host lacks or does not allow, or that the submitter cannot see, and
/// GpuFault for one that may be among those that do not answer.
std::vector<ChosenGpu> choose_gpus(const CardList& list, const GpuWish& wish);

/// By UUID, the number that CUDA should have for each card under CUDA_DEVICE_ORDER=PCI_BUS_ID.
std::map<std::string, int> numbers_in_bus_order(const CardList& list);
/// False if the host has a card that CUDA may leave out when it counts, and the tools do not.
bool is_numbering_plain(const CardList& list);

/// The variables that give a job exactly these devices. Whole cards go by number, because vLLM and DeepSpeed
/// read no UUID. One whose number is not known goes by its UUID, which can never name another card.
Variables device_variables(const std::vector<ChosenGpu>& gpus, const std::map<std::string, int>& numbers);

}  // namespace sweepd
