#include "results/stats/along.hpp"

#include <algorithm>
#include <cmath>

#include "base/json.hpp"
#include "base/text.hpp"
#include "results/identity/variant.hpp"

namespace sweepd {
namespace {

constexpr const char* kNamePart = "the benchmark's name";

std::string plain(const Json& value) {
  return value.is_string() ? value.get<std::string>() : dump_json(value);
}

/// `values` is an object with each of the keys.
std::string station_value(const Json& values) {
  return dump_json(values.size() == 1 ? values.front() : values);
}

Json typed(const std::string& text) {
  if (const auto whole = parse_integer(text)) return *whole;
  const auto number = parse_number(text);
  return number && std::isfinite(*number) ? Json(*number) : Json(text);
}

/// The name itself, and then with a star in each place where the value stands as a word.
Strings forms_of(const std::string& name, const std::string& value) {
  const auto continues = [&](std::size_t at, char edge) {
    return at < name.size() && (is_digit(edge) ? is_digit(name[at]) : is_letter(name[at]));
  };
  Strings forms{name};
  for (std::size_t at = 0; !value.empty() && (at = name.find(value, at)) != std::string::npos; ++at) {
    if (!continues(at - 1, value.front()) && !continues(at + value.size(), value.back()))
      forms.push_back(std::string(name).replace(at, value.size(), "*"));
  }
  return forms;
}

/// The same for a station's value, which may have several parts.
Strings forms_for(const std::string& name, const Json& value) {
  if (!value.is_object()) return forms_of(name, plain(value));
  Strings forms{name};
  for (const Json& part : value) {
    Strings more;
    for (const std::string& form : forms) append(more, forms_of(form, plain(part)));
    forms = std::move(more);
  }
  return forms;
}

/// Cells that differ only in the keys.
struct CellRow {
  Series common;
  std::vector<Station> stations;
  std::vector<std::pair<std::size_t, std::size_t>> members;  ///< Each series, with its station.
};

using Parts = std::vector<std::pair<std::string, std::string>>;

/// A serving result has its request rate in its variant, as well as in the matrix. Such a part has one value
/// in each cell, and not the same in all.
std::set<std::string> followers_among(const std::vector<std::pair<std::size_t, Parts>>& members) {
  std::map<std::string, std::map<std::size_t, std::set<std::string>>> seen;
  std::set<std::size_t> stations;
  for (const auto& [station, parts] : members) {
    stations.insert(station);
    for (const auto& [key, value] : parts) seen[key][station].insert(value);
  }
  std::set<std::string> followers;
  for (const auto& [key, by_station] : seen) {
    bool is_single = true;
    bool differs = by_station.size() != stations.size();
    for (const auto& [station, values] : by_station) {
      is_single &= values.size() == 1;
      differs |= values != by_station.begin()->second;
    }
    if (is_single && differs) followers.insert(key);
  }
  return followers;
}

/// Its members are of one metric.
void line_up_row(const std::vector<Series>& series, const CellRow& row,
                 const std::vector<std::pair<std::size_t, std::size_t>>& members,
                 std::vector<Lineup>& lineups) {
  const auto forms_at = [&](std::size_t index, std::size_t station) {
    return forms_for(series[index].benchmark, parse_json(row.stations[station].value));
  };
  std::map<std::string, std::set<std::size_t>> stations_of_form;
  for (const auto& [index, station] : members) {
    for (const std::string& form : forms_at(index, station)) stations_of_form[form].insert(station);
  }
  const auto is_rarer = [&](const std::string& a, const std::string& b) {
    return stations_of_form[a].size() < stations_of_form[b].size();
  };
  std::vector<std::pair<std::size_t, Parts>> parted;
  for (const auto& [index, station] : members) {
    const Strings forms = forms_at(index, station);
    parted.emplace_back(station, parts_of_variant(series[index].variant))
        .second.emplace_back(kNamePart, *std::max_element(forms.begin(), forms.end(), is_rarer));
  }
  const std::set<std::string> followers = followers_among(parted);
  std::map<Strings, std::size_t> places;
  for (std::size_t at = 0; at < members.size(); ++at) {
    const auto& [index, station] = members[at];
    Series common = series[index];
    common.cell = row.common.cell;
    common.matrix = row.common.matrix;
    common.benchmark = "*";
    common.variant = "";
    for (const auto& [key, value] : parted[at].second) {
      if (followers.contains(key)) continue;
      if (key == kNamePart) {
        common.benchmark = value;
      } else {
        add_to_variant(common.variant, key, value);
      }
    }
    auto entry = places.emplace(Strings{common.benchmark, common.variant}, lineups.size());
    const auto& [place, is_new] = entry;
    if (!is_new && lineups[place->second].stations[station].series) {
      common.benchmark = series[index].benchmark;
      common.variant = series[index].variant;
      entry = places.emplace(Strings{common.benchmark, common.variant, ""}, lineups.size());
    }
    if (is_new) lineups.push_back({common, row.stations, {followers.begin(), followers.end()}});
    lineups[place->second].stations[station].series = index;
  }
}

void line_up_cells(const std::vector<Series>& series, const std::vector<PlannedCell>& cells,
                   const Strings& keys, std::vector<Lineup>& lineups) {
  std::vector<CellRow> rows;
  std::map<Strings, std::size_t> row_named;
  std::map<Strings, std::pair<std::size_t, std::size_t>> place_of_cell;
  for (const PlannedCell& cell : cells) {
    Json matrix = parse_json(cell.matrix);
    Json values = Json::object();
    for (const std::string& key : keys) {
      if (matrix.contains(key)) values[key] = matrix[key];
      matrix.erase(key);
    }
    if (values.size() < keys.size()) continue;
    const auto [entry, is_new] = row_named.emplace(
        Strings{cell.job, dump_json(matrix), is_listed(keys, "shard") ? "" : std::to_string(cell.shard)},
        rows.size());
    if (is_new) {
      Strings others = split(cell.name, ',');
      std::erase_if(others, [&](const std::string& part) {
        return is_listed(keys, part.substr(0, part.find('='))) || !contains(part, "=");
      });
      const SeriesKey place{.job = cell.job, .cell = join(others, ",")};
      rows.push_back({{place, dump_json(matrix)}});
    }
    place_of_cell[{cell.job, cell.name}] = {entry->second, rows[entry->second].stations.size()};
    rows[entry->second].stations.push_back({station_value(values), std::nullopt, cell.name});
  }
  for (std::size_t index = 0; index < series.size(); ++index) {
    const auto found = place_of_cell.find({series[index].job, series[index].cell});
    if (found != place_of_cell.end())
      rows[found->second.first].members.emplace_back(index, found->second.second);
  }
  for (const CellRow& row : rows) {
    std::map<Strings, std::vector<std::pair<std::size_t, std::size_t>>> by_metric;
    for (const auto& one : row.members)
      by_metric[{series[one.first].metric, series[one.first].unit}].push_back(one);
    for (const auto& entry : by_metric) line_up_row(series, row, entry.second, lineups);
  }
}

void line_up_settings(const std::vector<Series>& series, const Strings& keys, std::vector<Lineup>& lineups) {
  std::map<Strings, std::size_t> places;
  for (std::size_t index = 0; index < series.size(); ++index) {
    if (!contains(series[index].variant, keys.front() + "=") ||
        parse_json(series[index].matrix).contains(keys.front()))
      continue;
    Series common = series[index];
    common.variant.clear();
    Json values = Json::object();
    for (const auto& [name, value] : parts_of_variant(series[index].variant)) {
      if (is_listed(keys, name)) {
        values[name] = typed(value);
      } else {
        add_to_variant(common.variant, name, value);
      }
    }
    if (values.size() < keys.size()) continue;
    const auto [place, is_new] = places.emplace(
        Strings{common.job, common.cell, common.benchmark, common.variant, common.metric, common.unit},
        lineups.size());
    if (is_new) lineups.push_back({common});
    lineups[place->second].stations.push_back({station_value(values), index, common.cell});
  }
}

}  // namespace

Strings varied_keys(const std::vector<Series>& series, const std::vector<PlannedCell>& cells) {
  Strings keys;
  StringMap first_values;
  const auto note = [&](const std::string& key, const std::string& value) {
    if (first_values.emplace(key, value).first->second != value && !key.empty() && !is_listed(keys, key))
      keys.push_back(key);
  };
  for (const PlannedCell& cell : cells) {
    const Json matrix = parse_json(cell.matrix);
    for (const auto& item : matrix.items()) note(item.key(), plain(item.value()));
  }
  for (const Series& one : series) {
    for (const auto& [key, value] : parts_of_variant(one.variant)) note(key, value);
  }
  return keys;
}

std::vector<Lineup> line_up(const std::vector<Series>& series, const std::vector<PlannedCell>& cells,
                            const Strings& keys) {
  std::vector<Lineup> lineups;
  line_up_cells(series, cells, keys, lineups);
  line_up_settings(series, keys, lineups);
  std::erase_if(lineups, [](const Lineup& lineup) { return lineup.stations.size() < 2; });
  return lineups;
}

}  // namespace sweepd
