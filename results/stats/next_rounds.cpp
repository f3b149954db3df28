#include "results/stats/next_rounds.hpp"

#include <algorithm>
#include "results/measurement.hpp"
#include "results/series/units.hpp"

namespace sweepd {
namespace {

/// What some comparisons of one job and cell would gain from more rounds.
class Demand {
 public:
  void add(const Comparison& row) {
    is_empty_ = false;
    is_wanted_ |= row.wants_rounds;
    if (row.verdict != Verdict::kInconclusive) return;
    ++inconclusive_;
    if (row.is_nearly_unchanged) ++nearly_unchanged_;
  }

  [[nodiscard]] bool is_empty() const { return is_empty_; }
  /// `unchanged` is worth one more look only if that is likely to settle them all. With many, one would miss.
  [[nodiscard]] bool is_open() const {
    constexpr std::size_t kMostToSettle = 20;
    return is_wanted_ ||
           (inconclusive_ > 0 && inconclusive_ <= kMostToSettle && nearly_unchanged_ == inconclusive_);
  }

 private:
  bool is_empty_ = true;
  bool is_wanted_ = false;
  std::size_t inconclusive_ = 0;
  std::size_t nearly_unchanged_ = 0;
};

struct DemandAtPlace {
  Demand of_memory;
  Demand of_rest;

  [[nodiscard]] bool is_open() const { return of_rest.is_empty() ? of_memory.is_open() : of_rest.is_open(); }
};

/// The places of one matchup that go on. One that has run fewer than `rounds` has stopped, and stays so.
std::set<std::size_t> open_places(const Comparisons& comparisons, const std::vector<Series>& series,
                                  std::size_t at, const ConfigSamples& candidate, int rounds) {
  std::map<std::size_t, DemandAtPlace> demands;
  std::size_t doubtful = 0;
  bool has_stopped_any = false;
  for (const Comparison& row : comparisons.rows) {
    if (row.matchup != at) continue;
    const Series& own = series[row.series];
    if (row.rounds_needed) ++doubtful;
    if (candidate.rounds_at(own.place) < rounds) {
      has_stopped_any = true;
    } else if (parse_unit(own.unit).dimension == "B") {
      demands[own.place].of_memory.add(row);
    } else {
      demands[own.place].of_rest.add(row);
    }
  }
  // Where most benchmarks are too noisy, their mean may still settle. It needs them all.
  const bool needs_all =
      !has_stopped_any && std::ranges::any_of(comparisons.summaries, [&](const Summary& summary) {
        return summary.matchup == at && summary.wants_rounds && 2 * doubtful > summary.benchmarks;
      });

  std::set<std::size_t> open;
  for (const auto& [place, demand] : demands) {
    if (needs_all || demand.is_open()) open.insert(place);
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
  for (std::size_t at = 0; at < matchups.size(); ++at) {
    for (const std::size_t place : open_places(comparisons, series, at, *matchups[at].candidate, rounds)) {
      OpenCells& cells = progress.unsettled[matchups[at].config];
      cells.block = matchups[at].candidate->block;
      cells.by_job[by_place.at(place)->job].insert(by_place.at(place)->cell);
    }
    progress.preparing.merge(preparing_jobs(series, *matchups[at].candidate));
  }
  return progress;
}

}  // namespace sweepd
