#pragma once

#include <memory>

#include "base/error.hpp"
#include "runners/gpu/gpu_sample.hpp"
#include "sweeps/spec/machine.hpp"

namespace sweepd {

class TuningJournal;

/// A GPU's tools hung, or said that the driver or a card is in trouble. It is the host's fault, not a run's.
class GpuFault : public Error {
 public:
  explicit GpuFault(const std::string& message) : Error(Fault::kFailure, message) {}
};

struct ChosenGpu {
  int index = 0;
  std::string uuid;    ///< Of the card.
  std::string device;  ///< For CUDA_VISIBLE_DEVICES: the card's UUID, or a MIG device's.
  GpuClocks locked;
  std::string bus;        ///< Its PCI address as the kernel writes it, without the function: 0000:3b:00.
  int memory_errors = 0;  ///< Uncorrected ones, when it was chosen.
};
SWEEPD_DECLARE_JSON(ChosenGpu);

/// The GPUs that a run's tasks use, and how to ask about them.
struct GpuChoice {
  std::vector<ChosenGpu> gpus;
  Strings sample_fields;  ///< As this driver names them.
  /// Of the processes that the run's setup hooks keep, which are not foreign.
  std::vector<std::uint64_t> own_marks;

  /// Each card once.
  [[nodiscard]] Strings uuids() const;
  /// For CUDA_VISIBLE_DEVICES.
  [[nodiscard]] std::string devices() const;
  /// Null for another card.
  [[nodiscard]] const ChosenGpu* find(const std::string& uuid) const;
};
SWEEPD_DECLARE_JSON(GpuChoice);

struct GpuReading {
  std::string uuid;
  GpuSample sample;
  bool has_reasons = false;  ///< Whether the card says why its clocks are low.
  std::string fault;         ///< As in "nvidia-smi reports [GPU is lost]".
  int memory_errors = 0;     ///< Uncorrected ones, since the driver was loaded.
};
SWEEPD_DECLARE_JSON(GpuReading);

/// Where a card sits in the host.
struct CardPlace {
  std::map<int, int> links;  ///< To each other card, by its index. A faster link is a higher number.
  CpuList near_cpus;
  std::optional<int> memory_node;
};

/// What the driver wrote to the kernel's log about a card.
struct CardEvent {
  enum class Blame { kJob, kHost, kNobody };
  std::string bus;
  std::string text;
  Blame blame = Blame::kHost;
};

/// What the doctor wants to know of a card.
struct CardState : GpuReading {
  int index = 0;
  std::string description;
  std::string persistence;  ///< "enabled" or "disabled".
  std::string clock;        ///< That is set, in MHz.
  bool is_clock_default = true;
};

/// Readings as they come, for as long as this lives.
class GpuStream : public Interface {
 public:
  struct News {
    std::vector<GpuReading> readings;
    std::vector<GpuProcess> processes;
    std::string end;  ///< Why no more will come.
  };

  /// To poll.
  [[nodiscard]] virtual std::array<int, 2> fds() const = 0;
  /// What has come since the last call. Never blocks.
  virtual News take() = 0;
};

/// One maker's cards. Every call blocks, for at most the host's timeout. It throws GpuFault for trouble of
/// the host, and an Error for a refusal. No UUIDs stand for all cards.
class GpuBackend : public Interface {
 public:
  /// For messages.
  [[nodiscard]] virtual std::string tool() const = 0;
  /// Empty if its tools are installed.
  [[nodiscard]] virtual std::string why_absent() const = 0;
  /// Whether a fault only says that there is no driver.
  [[nodiscard]] virtual bool is_lack_of_driver(const GpuFault& fault) const = 0;
  /// With `lost`, a card that does not answer is described there, and is no fault.
  [[nodiscard]] virtual std::vector<ChosenGpu> list(Strings* lost) const = 0;
  /// By index. Empty if it cannot tell.
  [[nodiscard]] virtual std::map<int, CardPlace> places() const = 0;
  /// In joules, summed over the cards. Nothing unless each has a counter.
  [[nodiscard]] virtual std::optional<double> energy_so_far(const Strings& uuids) const = 0;
  [[nodiscard]] virtual std::optional<CardEvent> event_in(std::string_view kernel_message) const = 0;
  /// From each part of a divided card to the card.
  [[nodiscard]] virtual StringMap partitions() const = 0;
  /// For a choice's `sample_fields`.
  [[nodiscard]] virtual Strings sample_fields(const Strings& uuids) const = 0;
  [[nodiscard]] virtual std::vector<GpuReading> sample(const GpuChoice& choice) const = 0;
  [[nodiscard]] virtual std::vector<GpuProcess> processes(const Strings& uuids) const = 0;
  /// Any process that it starts gets the mark.
  [[nodiscard]] virtual std::unique_ptr<GpuStream> watch(const GpuChoice& choice, Seconds interval,
                                                         std::uint64_t mark) const = 0;
  /// For a host's fingerprint.
  [[nodiscard]] virtual StringMap facts(const Strings& uuids) const = 0;
  [[nodiscard]] virtual std::vector<CardState> inspect() const = 0;

  // Each first saves in the journal how to undo it.
  virtual void set_persistence(TuningJournal& journal, const std::string& uuid, bool wanted) const = 0;
  virtual void set_clocks(TuningJournal& journal, const std::string& uuid, const GpuClocks& wanted) const = 0;
  virtual void set_power_limit(TuningJournal& journal, const std::string& uuid, int watts) const = 0;
  /// False if the card has dropped off the bus, while others answer.
  [[nodiscard]] virtual bool restore(const std::string& uuid, const Strings& undo, int lock) const = 0;
};

std::unique_ptr<GpuBackend> gpu_backend(const HostAccess& host);

}  // namespace sweepd
