#include "daemon/report/curves.hpp"

#include <cmath>

#include "base/text.hpp"
#include "daemon/analysis/comparison_text.hpp"
#include "daemon/analysis/sides.hpp"
#include "results/stats/distributions.hpp"
#include "results/stats/matchup.hpp"
#include "results/stats/median.hpp"

namespace sweepd {
namespace {

constexpr std::size_t kMostCurveKeys = 20;
constexpr std::size_t kMostCurves = 500;
constexpr std::size_t kMostCurvePoints = 12'000;

/// By their number. None unless all are numbers, or "inf" as for a rate of requests.
std::map<double, const Station*> numbered_stations(const Lineup& lineup) {
  std::map<double, const Station*> numbered;
  for (const Station& station : lineup.stations) {
    const std::string text = lowercase(replace_all(station.value, "\"", ""));
    const auto number = is_one_of(text, {"inf", ".inf", "infinity"}) ? INFINITY : parse_number(text);
    if (!number || std::isnan(*number) || !numbered.emplace(*number, &station).second) return {};
  }
  return numbered;
}

// The interval holds the median with a chance of 95%. Under six launches, their range must do.
void add_point(Curve::Line& line, const std::vector<Launch>& launches, std::size_t concluded) {
  std::vector<double> values = values_of(launches);
  std::sort(values.begin(), values.end());
  const std::size_t rank = values.empty() ? 0 : std::max<std::size_t>(sign_test_rank(values.size(), 0.05), 1);
  line.medians.push_back(rank == 0 ? std::nullopt : std::optional(to_six_digits(median_of(values))));
  line.lows.push_back(rank == 0 ? std::nullopt : std::optional(to_six_digits(values[rank - 1])));
  line.highs.push_back(rank == 0 ? std::nullopt : std::optional(to_six_digits(values[values.size() - rank])));
  line.failed.push_back(std::max(concluded, values.size()) - values.size());
}

/// Returns whether any point has a value other than zero.
bool add_lines(Curve& curve, const RunSpec& spec, const SampleReader& reader,
               const std::map<std::string, ConfigSamples>& samples, const std::string& job,
               const std::map<double, const Station*>& stations) {
  for (const auto& entry : stations)
    curve.places.push_back(std::isinf(entry.first) ? std::nullopt : std::optional(entry.first));
  bool has_value = false;
  for (const Config& config : spec.configs) {
    const auto found = samples.find(config.name);
    if (found == samples.end()) continue;
    Curve::Line& line = curve.lines.emplace_back(Curve::Line{config.name});
    for (const auto& [place, station] : stations) {
      add_point(line, found->second.of(station->series.value_or(SIZE_MAX)),
                reader.concluded(found->second, job, station->cell));
      has_value |= line.medians.back().value_or(0) != 0;
    }
  }
  return has_value;
}

}  // namespace

double to_six_digits(double value) { return std::strtod(formatted("{:.6g}", value).c_str(), nullptr); }

void add_curves(MetricPart& data, const RunSpec& spec, const SampleReader& reader,
                const std::map<std::string, ConfigSamples>& samples) {
  const std::vector<PlannedCell> cells = planned_cells(spec);
  Strings keys = varied_keys(reader.series(), cells);
  std::erase(keys, "shard");
  keys.resize(std::min(keys.size(), kMostCurveKeys));
  std::size_t points = 0;
  for (const std::string& key : keys) {
    for (const Lineup& lineup : line_up(reader.series(), cells, {key})) {
      const std::map<double, const Station*> stations = numbered_stations(lineup);
      if (stations.empty()) continue;
      if (data.curves.size() == kMostCurves || points + stations.size() * samples.size() > kMostCurvePoints) {
        ++data.curves_left_out;
        continue;
      }
      const Series& common = lineup.common;
      Curve curve{shown_benchmark(series_view("", common), spec.jobs.size() > 1 || !common.cell.empty()), key,
                  common.metric, common.unit, common.better};
      const bool has_value = add_lines(curve, spec, reader, samples, common.job, stations);
      // Only the run that it is compared with may have had it, or it is an error rate of zero throughout.
      if (!has_value) continue;
      points += stations.size() * samples.size();
      data.curves.push_back(std::move(curve));
    }
  }
}

}  // namespace sweepd
