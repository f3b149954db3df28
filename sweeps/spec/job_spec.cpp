#include "sweeps/spec/job_spec.hpp"

#include "base/json.hpp"
#include "base/text.hpp"

namespace sweepd {

std::string cell_name(const Cell& cell) {
  Strings parts;
  for (const MatrixValue& value : cell.values) parts.push_back(value.key + "=" + value.text);
  const bool named =
      std::any_of(cell.values.begin(), cell.values.end(), [](const auto& v) { return v.key == "shard"; });
  if (cell.shards > 1 && !named) parts.push_back(formatted("shard={}", cell.shard));
  return join(parts, ",");
}

Json matrix_json(const Cell& cell) {
  Json matrix = Json::object();
  for (const MatrixValue& value : cell.values) matrix[value.key] = parse_json(value.json);
  return matrix;
}

Cell JobSpec::served_part(std::size_t cell) const {
  Cell part;
  for (const MatrixValue& value : cells.at(cell).values) {
    if (service && is_listed(service->restart_on, value.key)) part.values.push_back(value);
  }
  return part;
}

Strings JobSpec::keys_sharing_service() const {
  Strings keys;
  for (const Cell& cell : cells) {
    for (const MatrixValue& value : cell.values) {
      if (service && !is_listed(service->restart_on, value.key) && !is_listed(keys, value.key))
        keys.push_back(value.key);
    }
  }
  return keys;
}

Extraction extraction_of(const JobSpec& job, bool of_files) {
  Extraction extraction{job.name, job.extract, of_files ? Strings() : job.reject};
  std::erase_if(extraction.rules, [&](const ExtractRule& rule) { return rule.file.empty() == of_files; });
  return extraction;
}

}  // namespace sweepd
