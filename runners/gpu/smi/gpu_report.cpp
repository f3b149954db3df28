#include "runners/gpu/smi/gpu_report.hpp"

#include "base/text.hpp"

namespace sweepd {

std::optional<SmiRow> SmiRow::parse(std::string_view line, const Strings& fields) {
  SmiRow row;
  for (const std::string& field : fields) {
    const std::size_t end = &field == &fields.back() ? line.size() : line.find(',');
    if (end == std::string_view::npos) return std::nullopt;
    const std::string_view cell = trim(line.substr(0, end));
    line.remove_prefix(std::min(end + 1, line.size()));
    if (cell.starts_with('[') && contains_any(lowercase(cell), {"error", "is lost", "requires reset"}))
      row.fault_ = cell;
    if (!cell.empty() && cell != "N/A" && !cell.starts_with('['))
      row.cells_[field == kOldReasonsField ? kReasonsField : field] = cell;
  }
  // Every query starts with a card's UUID.
  const std::string uuid = row.text(fields.front());
  return uuid.starts_with("GPU-") || uuid.starts_with("MIG-") ? std::optional(row) : std::nullopt;
}

std::vector<SmiRow> parse_smi_rows(const Strings& lines, const Strings& fields, std::string* message) {
  std::vector<SmiRow> rows;
  for (const std::string& line : lines) {
    if (auto row = SmiRow::parse(line, fields)) {
      rows.push_back(std::move(*row));
    } else if (message != nullptr && !trim(line).empty()) {
      *message = one_line(trim(line), 200);
    }
  }
  return rows;
}

std::optional<double> SmiRow::number(const std::string& field) const {
  const std::string cell = text(field);
  const auto value = parse_number(cell.substr(0, cell.find(' ')));
  return value && std::abs(*value) < 1e9 ? value : std::nullopt;
}

std::optional<int> SmiRow::whole(const std::string& field) const {
  const auto value = number(field);
  return value ? std::optional(static_cast<int>(*value)) : std::nullopt;
}

const Strings& gpu_sample_fields() {
  static const Strings fields{"uuid",        "utilization.gpu",         "utilization.memory",
                              "memory.used", "clocks.current.graphics", "clocks.current.memory",
                              "power.draw",  "temperature.gpu",         kReasonsField};
  return fields;
}

GpuSample gpu_sample_of(const SmiRow& row) {
  return {.utilization = row.number("utilization.gpu"),
          .memory_utilization = row.number("utilization.memory"),
          .memory_used = row.number("memory.used"),
          .graphics_clock = row.number("clocks.current.graphics"),
          .memory_clock = row.number("clocks.current.memory"),
          .power = row.number("power.draw"),
          .temperature = row.number("temperature.gpu"),
          .reasons = static_cast<unsigned>(std::strtoull(row.text(kReasonsField).c_str(), nullptr, 16))};
}

const Strings& gpu_process_fields() {
  static const Strings fields{"gpu_uuid", "pid", "process_name"};
  return fields;
}

GpuProcess gpu_process_of(const SmiRow& row) {
  return {row.text("gpu_uuid"), row.whole("pid").value_or(0), one_line(row.text("process_name"), 200)};
}

StringMap parse_mig_parents(std::string_view listing) {
  constexpr std::string_view kLabel = "(UUID: ";
  StringMap parents;
  std::string card;
  for (const std::string& line : split(listing, '\n')) {
    if (!contains(line, kLabel)) continue;
    const std::size_t start = line.find(kLabel) + kLabel.size();
    const std::string uuid = line.substr(start, line.find(')', start) - start);
    (uuid.starts_with("MIG-") ? parents[uuid] : card) = uuid.starts_with("MIG-") ? card : uuid;
  }
  return parents;
}

}  // namespace sweepd
