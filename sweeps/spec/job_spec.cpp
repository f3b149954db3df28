#include "sweeps/spec/job_spec.hpp"

#include "base/json.hpp"
#include "base/text.hpp"
#include "sweeps/spec/machine.hpp"

namespace sweepd {
namespace {

bool restarts_on(const ServiceSpec& service, const MatrixValue& value) {
  return std::ranges::any_of(service.restart_on, [&](const std::string& key) {
    return value.key == key || (!value.member_of.empty() && value.key.starts_with(key + "."));
  });
}

}  // namespace

const MatrixValue* Cell::find(const std::string& key) const {
  const auto found = std::ranges::find(values, key, &MatrixValue::key);
  return found == values.end() ? nullptr : &*found;
}

std::string cell_name(const Cell& cell) {
  Strings parts;
  for (const MatrixValue& value : cell.values) {
    if (value.member_of.empty() || cell.find(value.member_of) == nullptr)
      parts.push_back(value.key + "=" + value.text);
  }
  if (cell.shards > 1 && cell.find("shard") == nullptr) parts.push_back(formatted("shard={}", cell.shard));
  return join(parts, ",");
}

std::string cell_name_without(Cell cell, const std::string& key) {
  std::erase_if(cell.values, [&](const MatrixValue& one) { return one.key == key || one.member_of == key; });
  return cell_name(cell);
}

Json matrix_json(const Cell& cell) {
  Json matrix = Json::object();
  for (const MatrixValue& value : cell.values) {
    if (value.member_of.empty()) matrix[value.key] = parse_json(value.json);
  }
  return matrix;
}

Cell JobSpec::served_part(std::size_t cell) const {
  Cell part;
  for (const MatrixValue& value : cells.at(cell).values) {
    if (service && restarts_on(*service, value)) part.values.push_back(value);
  }
  return part;
}

Strings JobSpec::keys_sharing_service() const {
  Strings keys;
  for (const Cell& cell : cells) {
    for (const MatrixValue& value : cell.values) {
      if (service && !restarts_on(*service, value) && !is_listed(keys, value.key)) keys.push_back(value.key);
    }
  }
  return keys;
}

std::optional<int> JobSpec::gpus_in(std::size_t cell) const {
  const MatrixValue* value = gpus_key.empty() ? nullptr : cells.at(cell).find(gpus_key);
  if (value == nullptr) return gpus_per_task;
  return static_cast<int>(parse_integer(value->text).value_or(kAllGpus));
}

Strings edited_cells(const JobSpec& before, const JobSpec& after) {
  const auto members_of = [](const Cell& cell) {
    StringMap members;
    for (const MatrixValue& value : cell.values) {
      if (!value.member_of.empty()) members[value.key] = value.text;
    }
    return members;
  };
  std::map<std::string, StringMap> earlier;
  for (const Cell& cell : before.cells) earlier[cell_name(cell)] = members_of(cell);
  Strings edited;
  for (const Cell& cell : after.cells) {
    const auto found = earlier.find(cell_name(cell));
    if (found != earlier.end() && found->second != members_of(cell)) edited.push_back(found->first);
  }
  return edited;
}

Extraction extraction_of(const JobSpec& job, bool of_files) {
  Extraction extraction{job.name, job.extract, of_files ? Strings() : job.reject, job.rules.settings};
  std::erase_if(extraction.rules, [&](const ExtractRule& rule) { return rule.file.empty() == of_files; });
  return extraction;
}

}  // namespace sweepd
