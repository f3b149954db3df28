#include "results/stats/remarks.hpp"

#include <cmath>

#include "base/format.hpp"
#include "base/text.hpp"
#include "results/identity/settings.hpp"
#include "results/measurement.hpp"
#include "results/series/units.hpp"

namespace sweepd {
namespace {

bool is_held_up_by_noise(const Comparison& row) {
  return row.rounds_needed && !row.difference && (!row.is_too_early || row.within);
}

/// A night's level may have settled what the launches alone could not.
std::string tick_remark(const Comparison& row) {
  if (!row.coarse_tick || row.verdict != Verdict::kInconclusive) return "";
  return formatted("its readings may come in ticks of {:.0f}%", std::ceil(100 * *row.coarse_tick - 1e-6));
}

std::string noise_remark(const Comparison& row) {
  if (!is_held_up_by_noise(row)) return "";
  if (!row.noise) return "the noise may come from the benchmark or from the host";
  return row.noise == NoiseSource::kHost ? "the noise comes from the host; see 'sweepctl doctor'"
                                         : "the noise comes from the benchmark, and not from the host";
}

std::string medians_remark(const Comparison& row) {
  if (!row.log_ratio || row.difference || !(row.value.value_or(0) / row.baseline_value.value_or(0) > 0))
    return "";
  const double of_medians = *row.value / *row.baseline_value;
  if (!std::isfinite(of_medians) || std::abs(std::log(of_medians) - row.log_ratio->estimate) < 0.01)
    return "";
  return "the medians alone differ by another amount, as the launches scatter; the change rests on all "
         "launches";
}

/// sweepd's own format takes a time with no unit for seconds, and 0.1 did so even for a "latency_ms".
std::string unit_remark(const Comparison& row, const Series& series) {
  if (!row.log_ratio || series.unit != "s") return "";
  for (const char* unit : {"ms", "us", "ns"}) {
    if (std::abs(std::abs(row.log_ratio->estimate) + std::log(in_seconds(1, unit).value_or(1))) < std::log(3))
      return formatted("this is the size of a slip between {} and s; check each side's unit", unit);
  }
  return "";
}

std::string settings_remark(const Matchup& matchup, std::size_t series) {
  Strings all;
  for (const ConfigSamples* side : {matchup.baseline, matchup.candidate}) {
    if (const auto found = side->settings.find(series); found != side->settings.end())
      all.insert(all.end(), found->second.begin(), found->second.end());
  }
  const Strings differing =
      all.size() < 2 || (all.size() == 2 && all.front() == all.back()) ? Strings() : differing_settings(all);
  return differing.empty() ? "" : "its launches differ in " + join_some(differing, 3);
}

/// Where the baseline's launches have several names, they differ in a date or the like, which is worth no
/// remark.
std::string names_remark(const Matchup& matchup, std::size_t series) {
  const ConfigSamples::OwnName before = matchup.baseline->name_of(series);
  const SeriesName* after = matchup.candidate->name_of(series).latest;
  if (before.latest == nullptr || after == nullptr || before.latest == after || before.varies) return "";
  const auto text_of = [](const SeriesName& name) {
    return one_line(trim(name.given.benchmark + " " + name.shown.variant), 100);
  };
  if (text_of(*before.latest) == text_of(*after)) return "";
  return formatted("'{}' is compared with the baseline's '{}'", text_of(*after), text_of(*before.latest));
}

std::string lacking_unit_remark(const Matchup& matchup, const Series& series, std::size_t index) {
  const SeriesName* before = matchup.baseline->name_of(index).latest;
  const SeriesName* after = matchup.candidate->name_of(index).latest;
  if (before == nullptr || after == nullptr || before->lacks_unit == after->lacks_unit || series.unit == "s")
    return "";
  return formatted("{} states no unit, and is taken to have the other's",
                   before->lacks_unit ? "the baseline" : matchup.config);
}

/// Why a side lacks values of it, as far as that is known.
std::string omission_remark(const ConfigSamples& side, const Series& series, const SeriesKey& name) {
  for (const std::string& benchmark : {name.benchmark, std::string()}) {
    for (auto entry = side.left_out.lower_bound({series.job, series.cell, benchmark});
         entry != side.left_out.end(); ++entry) {
      const Omission& one = entry->second;
      if (one.job != series.job || one.cell != series.cell || one.benchmark != benchmark) break;
      if (one.is_fault && is_omission_of(one, name))
        return benchmark.empty() && !one.file.empty() ? one.file + ": " + one.reason : one.reason;
    }
  }
  return "";
}

std::string omission_remark(const Comparison& row, const Series& series, const Matchup& matchup) {
  if (row.launches == row.baseline_launches) return "";
  const bool is_candidates = row.launches < row.baseline_launches;
  const SeriesName* name = (is_candidates ? matchup.baseline : matchup.candidate)->name_of(row.series).latest;
  return name == nullptr
             ? ""
             : omission_remark(is_candidates ? *matchup.candidate : *matchup.baseline, series, name->given);
}

}  // namespace

std::optional<int> advised_rounds(const Comparison& row) {
  const bool is_practical =
      row.rounds_needed <= std::max<int>(kMostPracticalRounds, 2 * static_cast<int>(row.launches));
  return is_practical ? row.rounds_needed : std::nullopt;
}

bool rests_on_one_tuning(const Comparison& row, const Series& series, const Matchup& matchup) {
  const auto has_one = [&](const ConfigSamples& side) {
    return side.keeps_caches && side.compiling.contains(series.place);
  };
  return row.log_ratio && row.verdict != Verdict::kInconclusive &&
         (has_one(*matchup.baseline) || has_one(*matchup.candidate));
}

std::string bound_on_change(const Comparison& row) {
  const double reach = std::ceil(100 * row.within.value_or(HUGE_VAL));
  return is_held_up_by_noise(row) && reach <= 100 ? formatted("within {:g}%", reach) : "";
}

Strings remarks_on(const Comparison& row, const Series& series, const Matchup& matchup) {
  const std::string direction = series.better == Better::kUnknown
                                    ? "its direction is unknown, so any change counts as a regression; " +
                                          how_to_state_direction(series.benchmark, series.metric)
                                    : "";
  Strings parts{
      tick_remark(row),
      row.note,
      omission_remark(row, series, matchup),
      row.unequal_work.empty() ? "" : "the sides did different work: " + join_some(row.unequal_work, 3),
      direction,
      is_held_up_by_noise(row) && !advised_rounds(row)
          ? "probably too noisy for more rounds to give it a verdict, unless with a larger --min-effect"
          : "",
      noise_remark(row),
      rests_on_one_tuning(row, series, matchup) ? "holds for this one tuning" : "",
      settings_remark(matchup, row.series),
      names_remark(matchup, row.series),
      lacking_unit_remark(matchup, series, row.series),
      unit_remark(row, series),
      medians_remark(row)};
  std::erase(parts, "");
  return parts;
}

}  // namespace sweepd
