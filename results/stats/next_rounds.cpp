#include "results/stats/next_rounds.hpp"

#include "results/measurement.hpp"

namespace sweepd {
namespace {

/// By the index of the matchup: the places at which more rounds could still settle a verdict. One that has
/// run fewer than `rounds` has stopped, and stays so.
std::vector<std::set<std::size_t>> open_places(const Comparisons& comparisons,
                                               const std::vector<Series>& series,
                                               const std::vector<Matchup>& matchups, int rounds) {
  std::vector<std::set<std::size_t>> open(matchups.size());
  std::vector<std::set<std::size_t>> all(matchups.size());
  std::vector<std::size_t> doubtful(matchups.size());
  std::vector<bool> has_stopped_any(matchups.size());
  for (const Comparison& row : comparisons.rows) {
    if (!row.log_ratio) continue;
    const std::size_t place = series[row.series].place;
    all[row.matchup].insert(place);
    doubtful[row.matchup] += row.rounds_needed ? 1 : 0;
    if (matchups[row.matchup].candidate->rounds_at(place) < rounds) {
      has_stopped_any[row.matchup] = true;
    } else if (row.may_settle) {
      open[row.matchup].insert(place);
    }
  }
  // Where most benchmarks are too noisy, their mean may still settle. It needs them all.
  for (const Summary& summary : comparisons.summaries) {
    const std::size_t at = summary.matchup;
    if (summary.may_settle && !has_stopped_any[at] && 2 * doubtful[at] > summary.benchmarks)
      open[at].merge(all[at]);
  }
  return open;
}

std::set<std::string> preparing_jobs(const std::vector<Series>& series, const ConfigSamples& side) {
  std::set<std::string> jobs;
  for (const Series& one : series) {
    if (!side.keeps_caches && side.compiling.contains(one.place)) jobs.insert(one.job);
  }
  for (const Series& one : series) {
    if (!is_cost_of_job(one.job, one.benchmark, one.metric)) jobs.erase(one.job);
  }
  return jobs;
}

}  // namespace

PlanProgress progress_after(int rounds, const Comparisons& comparisons, const std::vector<Series>& series,
                            const std::vector<Matchup>& matchups) {
  PlanProgress progress{.rounds_done = rounds,
                        .next_look = comparisons.looks.next_after(rounds).value_or(rounds)};
  if (progress.next_look == rounds) return progress;
  std::map<std::size_t, const Series*> by_place;
  for (const Series& one : series) by_place.emplace(one.place, &one);
  const std::vector<std::set<std::size_t>> open = open_places(comparisons, series, matchups, rounds);
  for (std::size_t at = 0; at < matchups.size(); ++at) {
    for (const std::size_t place : open[at]) {
      OpenCells& cells = progress.unsettled[matchups[at].config];
      cells.block = matchups[at].candidate->block;
      cells.by_job[by_place.at(place)->job].insert(by_place.at(place)->cell);
    }
    progress.preparing.merge(preparing_jobs(series, *matchups[at].candidate));
  }
  return progress;
}

}  // namespace sweepd
