#include "runners/gpu/gpu_choice.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"

namespace sweepd {
namespace {

/// CUDA takes the start of a UUID for all of it.
bool is_called(const ChosenGpu& gpu, const std::string& name, bool may_be_cut_short) {
  if (name == "all" || parse_integer(name) == gpu.index || name == gpu.uuid || name == gpu.device)
    return true;
  const bool is_uuid = name.starts_with("GPU-") || name.starts_with("MIG-");
  return may_be_cut_short && is_uuid && (gpu.uuid.starts_with(name) || gpu.device.starts_with(name));
}

bool is_among(const ChosenGpu& gpu, const Strings& names, bool may_be_cut_short) {
  return std::ranges::any_of(names,
                             [&](const std::string& name) { return is_called(gpu, name, may_be_cut_short); });
}

class Chooser {
 public:
  Chooser(const CardList& list, const GpuWish& wish) : list_(list), wish_(wish) {
    for (const ChosenGpu& card : list.cards) {
      const auto divided = list.partitions.find(card.uuid);
      for (const std::string& device :
           divided == list.partitions.end() ? Strings{card.uuid} : divided->second)
        devices_.emplace_back(card).device = device;
    }
  }

  std::vector<ChosenGpu> choose() {
    if (has_earlier()) {
      take_earlier();
    } else if (wish_.wanted == Strings{"all"}) {
      take_all();
    } else {
      for (const std::string& name : wish_.wanted) take_named(name);
    }
    if (!missing_.empty() && (!wish_.enough || chosen_.size() < *wish_.enough)) throw GpuFault(missing_);
    if (!chosen_.empty()) return chosen_;
    if (devices_.empty())
      fail(Fault::kFailure, "its cards are in MIG mode, and have no MIG device; create one");
    fail(Fault::kFailure, "none of the GPUs that the host file{} allows is present",
         wish_.visible ? " and the submitter's CUDA_VISIBLE_DEVICES each" : "");
  }

 private:
  [[nodiscard]] bool is_allowed(const ChosenGpu& gpu) const {
    return wish_.allowed.empty() || is_among(gpu, wish_.allowed, false);
  }

  [[nodiscard]] bool is_visible(const ChosenGpu& gpu) const {
    return !wish_.visible || is_among(gpu, *wish_.visible, true);
  }

  [[nodiscard]] std::vector<ChosenGpu> devices_called(const std::string& name, bool may_be_cut_short) const {
    std::vector<ChosenGpu> found = devices_;
    std::erase_if(found, [&](const ChosenGpu& gpu) { return !is_called(gpu, name, may_be_cut_short); });
    return found;
  }

  /// Whether the names leave no room for a card that does not answer.
  [[nodiscard]] bool do_all_answer(const Strings& names) const {
    return !names.empty() && std::ranges::all_of(names, [&](const std::string& name) {
      return name != "all" && !devices_called(name, true).empty();
    });
  }

  /// CUDA sees no card at all if one is listed twice.
  void take(const ChosenGpu& gpu) {
    if (std::ranges::count(chosen_, gpu.device, &ChosenGpu::device) == 0) chosen_.push_back(gpu);
  }

  [[nodiscard]] bool has_earlier() const {
    if (wish_.earlier.empty()) return false;
    const auto is_earlier = [&](const ChosenGpu& gpu) { return is_among(gpu, wish_.earlier, false); };
    // The host file has changed since.
    if (std::ranges::any_of(devices_,
                            [&](const ChosenGpu& gpu) { return is_earlier(gpu) && !is_allowed(gpu); }))
      return false;
    return !wish_.may_have_moved || !list_.lost.empty() || devices_.empty() ||
           std::ranges::any_of(devices_, is_earlier);
  }

  void take_earlier() {
    for (const std::string& name : wish_.earlier) {
      const std::vector<ChosenGpu> found = devices_called(name, false);
      for (const ChosenGpu& gpu : found) take(gpu);
      if (found.empty()) missing_ = list_.lost.empty() ? name + " is no longer there" : list_.lost.front();
    }
  }

  void take_all() {
    for (const ChosenGpu& gpu : devices_) {
      if (is_allowed(gpu) && is_visible(gpu)) take(gpu);
    }
    if (!list_.lost.empty() && !do_all_answer(wish_.allowed) &&
        !do_all_answer(wish_.visible.value_or(Strings())))
      missing_ = list_.lost.front();
  }

  void take_named(const std::string& name) {
    const std::vector<ChosenGpu> found = devices_called(name, false);
    if (found.empty() && list_.lost.empty()) refuse_absent(name);
    if (found.empty()) missing_ = list_.lost.front();
    std::vector<ChosenGpu> usable = found;
    std::erase_if(usable, [&](const ChosenGpu& gpu) { return !is_allowed(gpu); });
    if (usable.empty() && !found.empty())
      fail(Fault::kFailure, "GPU {} is not allowed on this host; choose among {}", name,
           join(wish_.allowed, ", "));
    std::erase_if(usable, [&](const ChosenGpu& gpu) { return !is_visible(gpu); });
    if (usable.empty() && !found.empty())
      fail(Fault::kFailure,
           "GPU {} is outside the submitter's CUDA_VISIBLE_DEVICES, '{}'; 'gpus: all' takes those", name,
           one_line(join(wish_.visible.value_or(Strings()), ","), 200));
    for (const ChosenGpu& gpu : usable) take(gpu);
  }

  [[noreturn]] void refuse_absent(const std::string& name) const {
    Strings present;
    for (const ChosenGpu& card : list_.cards) {
      if (is_called(card, name, false))
        fail(Fault::kFailure, "GPU {} is in MIG mode, and has no MIG device; create one", name);
      present.push_back(std::to_string(card.index));
    }
    fail(Fault::kFailure, "this host has no GPU {}; its cards are {}, as 'nvidia-smi -L' shows",
         one_line(name, 80), join(present, ", "));
  }

  const CardList& list_;
  const GpuWish& wish_;
  std::vector<ChosenGpu> devices_;  ///< What a job can be given: whole cards, and the parts of divided ones.
  std::vector<ChosenGpu> chosen_;
  std::string missing_;  ///< Why a card that may be wanted is not among them.
};

}  // namespace

std::vector<ChosenGpu> choose_gpus(const CardList& list, const GpuWish& wish) {
  if (list.cards.empty() && list.lost.empty() && wish.earlier.empty())
    fail(Fault::kFailure, "this host has no GPU: 'nvidia-smi -L' lists none");
  return Chooser(list, wish).choose();
}

// The numbers are the tools' own, so that a card which does not answer keeps its place.
std::map<std::string, int> numbers_in_bus_order(const CardList& list) {
  std::vector<ChosenGpu> by_index = list.cards;
  std::ranges::sort(by_index, {}, &ChosenGpu::index);
  std::vector<ChosenGpu> by_bus = by_index;
  // The domain has four digits or more.
  std::ranges::stable_sort(by_bus, {},
                           [](const ChosenGpu& card) { return std::pair(card.bus.size(), card.bus); });
  std::map<std::string, int> numbers;
  for (std::size_t at = 0; at < by_bus.size(); ++at) numbers[by_bus[at].uuid] = by_index[at].index;
  return numbers;
}

bool is_numbering_plain(const CardList& list) {
  return list.lost.empty() && !list.has_faulty && list.partitions.empty() &&
         std::ranges::all_of(list.cards,
                             [&](const ChosenGpu& card) { return card.index < std::ssize(list.cards); });
}

Variables device_variables(const std::vector<ChosenGpu>& gpus, const std::map<std::string, int>& numbers) {
  Strings names;
  for (const ChosenGpu& gpu : gpus) {
    const auto number = numbers.find(gpu.uuid);
    names.push_back(gpu.is_partition() || number == numbers.end() ? gpu.device
                                                                  : std::to_string(number->second));
  }
  return {{"CUDA_VISIBLE_DEVICES", join(names, ",")}, {"CUDA_DEVICE_ORDER", "PCI_BUS_ID"}};
}

}  // namespace sweepd
