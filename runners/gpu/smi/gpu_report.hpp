#pragma once

// What nvidia-smi prints, as values.

#include <sys/types.h>
#include <optional>

#include "runners/gpu/backend.hpp"

namespace sweepd {

/// One line of `--format=csv`, by field name. A cell without a value is left out: it is not zero.
class SmiRow {
 public:
  /// Nothing for a header, a message, or a line that is cut short. Only the last field may hold a comma.
  static std::optional<SmiRow> parse(std::string_view line, const Strings& fields);

  [[nodiscard]] std::string text(const std::string& field) const { return value_or(cells_, field); }
  /// With or without a unit after it.
  [[nodiscard]] std::optional<double> number(const std::string& field) const;
  [[nodiscard]] std::optional<int> whole(const std::string& field) const;
  /// The text of a cell such as "[GPU is lost]", or of "[Unknown Error]" if half the cells have it.
  [[nodiscard]] const std::string& fault() const { return fault_; }

 private:
  StringMap cells_;
  std::string fault_;
};

/// The last line that is no row, which may say why nvidia-smi ended, goes to `message`.
std::vector<SmiRow> parse_smi_rows(const Strings& lines, const Strings& fields,
                                   std::string* message = nullptr);

constexpr const char* kMemoryErrorsField = "ecc.errors.uncorrected.volatile.total";
constexpr const char* kReasonsField = "clocks_event_reasons.active";
/// Its name before driver 535.
constexpr const char* kOldReasonsField = "clocks_throttle_reasons.active";

const Strings& gpu_sample_fields();
GpuSample gpu_sample_of(const SmiRow& row);

const Strings& gpu_process_fields();
GpuProcess gpu_process_of(const SmiRow& row);
/// The lines about cards that do not answer.
Strings lost_cards_in(std::string_view output);
/// Out of `nvidia-smi -L`, which has no bus addresses.
CardList parse_card_listing(std::string_view listing);
/// Out of `nvidia-smi topo -m`.
std::map<int, CardPlace> parse_topology(std::string_view matrix);
/// "00000000:3B:00.0" gives "0000:3b:00".
std::string kernel_bus_name(const std::string& address);
/// Out of "NVRM: Xid (PCI:0000:3b:00): 79, pid=12, GPU has fallen off the bus." Older drivers
/// leave out "PCI:", and for a MIG device the address goes on with " GPU-I:01 GPU-CI:00".
std::optional<CardEvent> parse_xid(std::string_view message);

}  // namespace sweepd
