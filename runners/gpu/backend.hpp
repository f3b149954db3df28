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

/// The tools cannot find the driver, which no wait will mend.
class DriverNotFound : public GpuFault {
 public:
  static constexpr const char* kRemedy =
      "start sweepd with the driver's folder in its own LD_LIBRARY_PATH, or add that folder to ldconfig's";
  using GpuFault::GpuFault;
};

struct ChosenGpu {
  int index = 0;       ///< As its maker's tools count the cards just now.
  std::string uuid;    ///< Of the card.
  std::string device;  ///< The card's UUID again, or that of a MIG device on it.
  GpuClocks locked;
  std::string bus;        ///< Its PCI address as the kernel writes it, without the function: 0000:3b:00.
  int memory_errors = 0;  ///< Uncorrected ones, when it was chosen.

  [[nodiscard]] bool is_partition() const { return device != uuid; }
};
SWEEPD_DECLARE_JSON(ChosenGpu);

/// The host's cards at one moment.
struct CardList {
  std::vector<ChosenGpu> cards;
  /// For each card in MIG mode, by its UUID: its devices, which may be none.
  std::map<std::string, Strings> partitions;
  Strings lost;             ///< What the tools say of each card that does not answer.
  bool has_faulty = false;  ///< One of those that answer gives only errors.

  /// Null if it is not among those that answer.
  [[nodiscard]] const ChosenGpu* find(const std::string& uuid) const;
};

/// A step of the run, whose processes are not foreign.
struct OwnStep {
  std::uint64_t mark = 0;
  pid_t supervisor = 0;

  bool operator==(const OwnStep& other) const = default;
};
SWEEPD_DECLARE_JSON(OwnStep);

/// The GPUs that a run's tasks use, and how to ask about them.
struct GpuChoice {
  std::vector<ChosenGpu> gpus;
  Strings sample_fields;  ///< As this driver names them.
  /// The setup hooks and the service that keep processes running, and may use these cards.
  std::vector<OwnStep> own_steps;
  bool is_shared = false;  ///< Another slot has a MIG device of the same card.

  /// Each card once.
  [[nodiscard]] Strings uuids() const;
  /// The devices' UUIDs with commas, which name this hardware wherever it is stored.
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
  bool is_persistent = false;
  bool has_display = false;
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
  std::string clock;  ///< That is set, in MHz.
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
/// the host, and an Error for a refusal. No UUIDs stand for all the cards that answer. A card that does not
/// answer fails only the calls that name it.
class GpuBackend : public Interface {
 public:
  /// For messages.
  [[nodiscard]] virtual std::string tool() const = 0;
  /// Empty if its tools are installed.
  [[nodiscard]] virtual std::string why_absent() const = 0;
  /// Whether a fault only says that there is no driver.
  [[nodiscard]] virtual bool is_lack_of_driver(const GpuFault& fault) const = 0;
  [[nodiscard]] virtual CardList list() const = 0;
  /// The UUIDs of the cards that a program with these variables finds, in its order. It starts the compute
  /// driver, which takes seconds, and is empty if that fails. Nothing if no such driver is installed.
  [[nodiscard]] virtual std::optional<Strings> cards_seen_with(const Variables& variables) const = 0;
  /// By index. Empty if it cannot tell.
  [[nodiscard]] virtual std::map<int, CardPlace> places() const = 0;
  /// In joules, summed over the cards. Nothing unless each has a counter. Their indexes must be fresh.
  [[nodiscard]] virtual std::optional<double> energy_so_far(const GpuChoice& choice) const = 0;
  [[nodiscard]] virtual std::optional<CardEvent> event_in(std::string_view kernel_message) const = 0;
  /// For a choice's `sample_fields`.
  [[nodiscard]] virtual Strings sample_fields(const Strings& uuids) const = 0;
  [[nodiscard]] virtual std::vector<GpuReading> sample(const GpuChoice& choice) const = 0;
  [[nodiscard]] virtual std::vector<GpuProcess> processes(const Strings& uuids) const = 0;
  /// The cards' indexes must be fresh. Any process that it starts gets the mark.
  [[nodiscard]] virtual std::unique_ptr<GpuStream> watch(const GpuChoice& choice, Seconds interval,
                                                         std::uint64_t mark) const = 0;
  /// For a host's fingerprint.
  [[nodiscard]] virtual StringMap facts(const Strings& uuids) const = 0;
  [[nodiscard]] virtual std::vector<CardState> inspect() const = 0;

  // Each first saves in the journal how to undo it. They take many cards, as a call can wake them all.
  virtual void set_persistence(TuningJournal& journal, const Strings& uuids, bool wanted) const = 0;
  virtual void set_clocks(TuningJournal& journal, const Strings& uuids, const GpuClocks& wanted) const = 0;
  virtual void set_power_limit(TuningJournal& journal, const Strings& uuids, int watts) const = 0;
  virtual void restore(const Strings& uuids, const Strings& undo, int lock) const = 0;
};

std::unique_ptr<GpuBackend> gpu_backend(const HostAccess& host);

}  // namespace sweepd
