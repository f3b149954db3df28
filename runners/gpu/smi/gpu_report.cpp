#include "runners/gpu/smi/gpu_report.hpp"

#include "base/text.hpp"

namespace sweepd {

std::optional<SmiRow> SmiRow::parse(std::string_view line, const Strings& fields) {
  SmiRow row;
  std::size_t errors = 0;
  for (const std::string& field : fields) {
    const std::size_t end = &field == &fields.back() ? line.size() : line.find(',');
    if (end == std::string_view::npos) return std::nullopt;
    const std::string_view cell = trim(line.substr(0, end));
    line.remove_prefix(std::min(end + 1, line.size()));
    const std::string message = cell.starts_with('[') ? lowercase(cell) : "";
    // A few errors are a failing sensor, on a card that works.
    if (contains_any(message, {"is lost", "requires reset"}) ||
        (contains(message, "error") && 2 * ++errors >= fields.size()))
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
                              "power.draw",  "temperature.gpu",         kMemoryErrorsField,
                              kReasonsField, "persistence_mode",        "display_active"};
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

std::map<int, CardPlace> parse_topology(std::string_view matrix) {
  const auto link_of = [](const std::string& cell) -> std::optional<int> {
    static const Strings slowest_first{"X", "SYS", "NODE", "PHB", "PXB", "PIX"};
    if (cell.starts_with("NV")) return 100 + static_cast<int>(parse_integer(cell.substr(2, 3)).value_or(0));
    return is_listed(slowest_first, cell)
               ? std::optional(static_cast<int>(std::find(slowest_first.begin(), slowest_first.end(), cell) -
                                                slowest_first.begin()))
               : std::nullopt;
  };
  std::vector<std::pair<int, Strings>> rows;
  for (const std::string& line : split(matrix, '\n')) {
    const Strings cells = split_words(line);
    const auto index = is_listed(cells, "X") && cells.front().starts_with("GPU")
                           ? parse_integer(cells.front().substr(3))
                           : std::nullopt;
    if (index) rows.emplace_back(*index, Strings(cells.begin() + 1, cells.end()));
  }
  std::map<int, CardPlace> places;
  for (const auto& [index, cells] : rows) {
    CardPlace& place = places[index];
    std::size_t at = 0;
    // After the cards' columns come those of network adapters.
    for (; at < cells.size() && link_of(cells[at]); ++at) {
      if (at < rows.size()) place.links[rows[at].first] = link_of(cells[at]).value_or(0);
    }
    if (at < cells.size()) place.near_cpus = parse_cpu_list(cells[at]).value_or(CpuList());
    if (at + 1 < cells.size()) place.memory_node = parse_integer(cells[at + 1]);
  }
  return places;
}

std::string kernel_bus_name(const std::string& address) {
  const Strings parts = split(address.substr(0, address.find('.')), ':');
  if (parts.size() != 3) return "";
  const auto number = [&](std::size_t at) { return std::strtoul(parts[at].c_str(), nullptr, 16); };
  return formatted("{:04x}:{:02x}:{:02x}", number(0), number(1), number(2));
}

static CardEvent::Blame blame_for_xid(std::string_view number, std::string_view text) {
  // By NVIDIA's catalogue: faults of a program, the clean-up after them, and errors that were corrected.
  if (is_one_of(number, {"13", "31", "43", "68", "69", "109"})) return CardEvent::Blame::kJob;
  if (is_one_of(number, {"45", "63", "92", "121"})) return CardEvent::Blame::kNobody;
  // It names the recovery that the card needs from now on.
  if (number == "154" && text.ends_with("(None)")) return CardEvent::Blame::kNobody;
  return CardEvent::Blame::kHost;
}

std::optional<CardEvent> parse_xid(std::string_view message) {
  constexpr std::string_view kOpening = "NVRM: Xid (";
  const std::size_t start = message.find(kOpening);
  const std::size_t end = message.find("): ", start);
  if (start == std::string_view::npos || end == std::string_view::npos) return std::nullopt;
  std::string_view place = message.substr(0, end).substr(start + kOpening.size());
  if (place.starts_with("PCI:")) place.remove_prefix(4);
  const std::string address(place.substr(0, place.find(' ')));
  const std::string_view rest = trim(message.substr(end + 3));
  return CardEvent{kernel_bus_name(address), "Xid " + one_line(rest, 160),
                   blame_for_xid(rest.substr(0, rest.find_first_of(", ")), rest)};
}

Strings lost_cards_in(std::string_view output) {
  Strings complaints;
  for (const std::string& line : split(output, '\n')) {
    if (line.starts_with("Unable to determine the device handle") || line.starts_with("Problem with GPU"))
      complaints.push_back(one_line(join(split_words(line), " "), 200));
  }
  return complaints;
}

CardList parse_card_listing(std::string_view listing) {
  constexpr std::string_view kLabel = "(UUID: ";
  CardList list{.lost = lost_cards_in(listing)};
  for (const std::string& line : split(listing, '\n')) {
    if (!contains(line, kLabel)) continue;
    const std::size_t start = line.find(kLabel) + kLabel.size();
    const std::string uuid = line.substr(start, line.find(')', start) - start);
    if (line.starts_with("GPU ")) {
      list.cards.push_back({static_cast<int>(std::strtol(line.c_str() + 4, nullptr, 10)), uuid, uuid});
    } else if (uuid.starts_with("MIG-") && !list.cards.empty()) {
      list.partitions[list.cards.back().uuid].push_back(uuid);
    }
  }
  return list;
}

}  // namespace sweepd
