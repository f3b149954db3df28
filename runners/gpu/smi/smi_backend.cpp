#include "base/format.hpp"
#include "base/text.hpp"
#include "runners/gpu/backend.hpp"
#include "runners/gpu/gpu_sample.hpp"
#include "runners/gpu/smi/driver_calls.hpp"
#include "runners/gpu/smi/gpu_report.hpp"
#include "runners/gpu/smi/gpu_tuning.hpp"
#include "runners/gpu/smi/nvidia_smi.hpp"
#include "runners/gpu/smi/query_loop.hpp"
#include "runners/host/tuning_journal.hpp"
#include "sweeps/spec/machine.hpp"

namespace sweepd {
namespace {

GpuReading reading_of(const SmiRow& row) {
  return {row.text("uuid"),
          gpu_sample_of(row),
          !row.text(kReasonsField).empty(),
          row.fault().empty() ? "" : "nvidia-smi reports " + row.fault(),
          row.whole(kMemoryErrorsField).value_or(0),
          row.text("persistence_mode") == "Enabled",
          row.text("display_active") == "Enabled"};
}

/// nvidia-smi cannot list readings and processes in one query, so there is a long-lived loop for each.
class SmiStream : public GpuStream {
 public:
  SmiStream(const NvidiaSmi& smi, const GpuChoice& choice, Seconds interval, std::uint64_t mark)
      : fields_(choice.sample_fields),
        readings_(smi.loop_command("gpu", fields_, choice, interval), smi.variables(), mark),
        processes_(smi.loop_command("compute-apps", gpu_process_fields(), choice, interval), smi.variables(),
                   mark) {}

  [[nodiscard]] std::array<int, 2> fds() const override { return {readings_.fd(), processes_.fd()}; }

  News take() override {
    News news;
    for (const SmiRow& row : parse_smi_rows(readings_.take_lines(), fields_, &last_message_))
      news.readings.push_back(reading_of(row));
    for (const SmiRow& row : parse_smi_rows(processes_.take_lines(), gpu_process_fields(), &last_message_))
      news.processes.push_back(gpu_process_of(row));
    if (readings_.fd() < 0 || processes_.fd() < 0)
      news.end = "nvidia-smi ended" + (last_message_.empty() ? "" : " with: " + last_message_);
    return news;
  }

 private:
  Strings fields_;
  QueryLoop readings_;
  QueryLoop processes_;
  std::string last_message_;
};

class SmiBackend : public GpuBackend {
 public:
  explicit SmiBackend(const HostAccess& host) : host_(host), smi_(host) {}

  [[nodiscard]] std::string tool() const override { return "nvidia-smi"; }
  [[nodiscard]] std::string why_absent() const override {
    return find_nvidia_smi(host_) ? "" : no_gpu_message(host_);
  }
  [[nodiscard]] bool is_lack_of_driver(const GpuFault& fault) const override {
    return contains(fault.what(), "communicate with the NVIDIA driver");
  }

  [[nodiscard]] CardList list() const override {
    CardList list;
    Strings fields{"uuid", "index", "pci.bus_id", "mig.mode.current"};
    for (const SmiRow& row : smi_.query_adjusting(fields, {}, &list.lost)) {
      const std::string uuid = row.text("uuid");
      list.cards.push_back(
          {row.whole("index").value_or(0), uuid, uuid, {}, kernel_bus_name(row.text("pci.bus_id"))});
      if (row.text("mig.mode.current") == "Enabled") list.partitions[uuid] = {};
      list.has_faulty |= !row.fault().empty();
    }
    if (list.partitions.empty()) return list;
    for (const auto& [uuid, devices] : smi_.listing().partitions) list.partitions[uuid] = devices;
    return list;
  }
  [[nodiscard]] std::optional<Strings> cards_seen_with(const Variables& variables) const override {
    return read_cuda_cards(host_, variables);
  }
  [[nodiscard]] std::map<int, CardPlace> places() const override { return smi_.topology(); }
  [[nodiscard]] std::optional<double> energy_so_far(const GpuChoice& choice) const override {
    std::vector<int> indexes;
    indexes.reserve(choice.gpus.size());
    for (const ChosenGpu& gpu : choice.gpus) indexes.push_back(gpu.index);
    return read_energy_counters(host_, indexes);
  }
  [[nodiscard]] std::optional<CardEvent> event_in(std::string_view kernel_message) const override {
    return parse_xid(kernel_message);
  }

  [[nodiscard]] Strings sample_fields(const Strings& uuids) const override {
    Strings fields = gpu_sample_fields();
    smi_.query_adjusting(fields, uuids);
    return fields;
  }

  [[nodiscard]] std::vector<GpuReading> sample(const GpuChoice& choice) const override {
    std::vector<GpuReading> readings;
    for (const SmiRow& row : smi_.query(choice.sample_fields, choice.uuids()))
      readings.push_back(reading_of(row));
    return readings;
  }

  [[nodiscard]] std::vector<GpuProcess> processes(const Strings& uuids) const override {
    return smi_.processes(uuids);
  }

  [[nodiscard]] std::unique_ptr<GpuStream> watch(const GpuChoice& choice, Seconds interval,
                                                 std::uint64_t mark) const override {
    return std::make_unique<SmiStream>(smi_, choice, interval, mark);
  }

  [[nodiscard]] StringMap facts(const Strings& uuids) const override {
    const std::vector<std::pair<std::string, std::string>> names{
        {"uuid", "uuid"},
        {"vbios", "vbios_version"},
        {"memory_mib", "memory.total"},
        {"persistence", "persistence_mode"},
        {"mig", "mig.mode.current"},
        {"ecc", "ecc.mode.current"},
        {"power_limit_w", "power.limit"},
        {"application_graphics_mhz", "clocks.applications.graphics"},
        {"application_memory_mhz", "clocks.applications.memory"},
        {"max_graphics_mhz", "clocks.max.graphics"},
        {"max_memory_mhz", "clocks.max.memory"},
        {"name", "name"}};
    Strings fields{"uuid", "index", "driver_version"};
    for (std::size_t at = 1; at < names.size(); ++at) fields.push_back(names[at].second);
    StringMap facts;
    for (const SmiRow& row : smi_.query(fields, uuids)) {
      const std::string prefix = "gpu." + row.text("index") + ".";
      facts["gpu.driver"] = row.text("driver_version");
      for (const auto& [name, field] : names) facts[prefix + name] = row.text(field);
    }
    return facts;
  }

  [[nodiscard]] std::vector<CardState> inspect() const override {
    Strings fields = gpu_sample_fields();
    append(fields, {"index", "driver_version", "mig.mode.current", "clocks.applications.graphics",
                    "clocks.default_applications.graphics", "name"});
    std::vector<CardState> cards;
    for (const SmiRow& row : smi_.query(fields)) {
      const std::string clock = row.text("clocks.applications.graphics");
      cards.push_back({reading_of(row), row.whole("index").value_or(0),
                       formatted("{}, driver {}{}", row.text("name"), row.text("driver_version"),
                                 row.text("mig.mode.current") == "Enabled" ? ", with MIG" : ""),
                       clock, clock == row.text("clocks.default_applications.graphics")});
    }
    return cards;
  }

  void set_persistence(TuningJournal& journal, const Strings& uuids, bool wanted) const override {
    tune_persistence(journal, smi_, uuids, wanted);
  }
  void set_clocks(TuningJournal& journal, const Strings& uuids, const GpuClocks& wanted) const override {
    tune_gpu_clocks(journal, smi_, uuids, wanted);
  }
  void set_power_limit(TuningJournal& journal, const Strings& uuids, int watts) const override {
    tune_power_limit(journal, smi_, uuids, watts);
  }
  void restore(const Strings& uuids, const Strings& undo, int lock) const override {
    smi_.change(uuids, undo, lock);
  }

 private:
  HostAccess host_;
  NvidiaSmi smi_;
};

}  // namespace

std::unique_ptr<GpuBackend> gpu_backend(const HostAccess& host) { return std::make_unique<SmiBackend>(host); }

}  // namespace sweepd
