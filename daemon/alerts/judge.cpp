// From a run's summary, and those before it, to alerts.
#include <cmath>

#include "base/text.hpp"
#include "daemon/alerts/config_judge.hpp"
#include "daemon/alerts/feature.hpp"
#include "daemon/alerts/messages.hpp"
#include "daemon/protocol/operations.hpp"
#include "db/store.hpp"
#include "results/stats/levels.hpp"

namespace sweepd {
namespace {

/// Oldest first, and the run itself last. None if a later one has ended.
std::vector<RunRow> line_up_to(Store& store, const RunRow& run, std::size_t figures) {
  constexpr int kMostLookedAt = 2000;
  constexpr std::size_t kMostFigures = 4'000'000;
  std::vector<RunRow> runs = store.runs.of_sweep(run.sweep_identity(), kMostLookedAt);
  std::erase_if(runs, [&](const RunRow& one) {
    return one.line != run.line || one.state == RunState::kCancelled || one.id == run.id ||
           (one.id > run.id && one.judged_epoch == 0);
  });
  if (runs.empty() || runs.back().id > run.id) return {};
  runs.push_back(run);
  const std::size_t most = std::clamp<std::size_t>(kMostFigures / (figures + 1), 4, Levels::kNights);
  runs.erase(runs.begin(), runs.end() - static_cast<std::ptrdiff_t>(std::min(most, runs.size())));
  return runs;
}

void sort_worst_first(std::vector<AlertedSeries>& series) {
  const auto size = [](const AlertedSeries& one) {
    return one.value ? std::abs(height_of(*one.value) - height_of(one.level)) : INFINITY;
  };
  std::stable_sort(series.begin(), series.end(),
                   [&](const AlertedSeries& a, const AlertedSeries& b) { return size(a) > size(b); });
}

class LineJudge {
 public:
  LineJudge(Store& store, std::vector<RunRow> runs, const std::vector<CellSummary>& summary)
      : store_(store),
        runs_(std::move(runs)),
        spec_(store.runs.spec(runs_.back().id)),
        reader_(store.read_samples(ids_of(runs_))),
        known_(store.alerts.beside(runs_.back(), false)) {
    for (const RunRow& run : runs_)
      nights_.push_back(
          reader_.load_figures(run.id, &run == &runs_.back() ? summary : store.summaries.of_run(run.id)));
  }

  std::vector<Alert> judge() {
    const std::vector<Alert> before = known_;
    std::vector<Course> courses;
    std::map<std::string, ConfigJudge> judges;
    for (const auto& [config, figures] : nights_.back())
      judges.try_emplace(config, runs_, nights_of(config), reader_.series(), alerts_of(config))
          .first->second.add_courses(courses);
    const Levels levels(std::move(courses), spec_.min_effect);
    for (auto& [config, own] : judges) {
      std::map<std::size_t, std::vector<AlertedSeries>> found;
      own.find_steps(levels, own.find_recoveries(levels), found);
      // Each imported file may hold other benchmarks.
      if (!spec_.is_imported) own.find_vanished(found);
      for (auto& [onset, series] : found) raise(config, own, onset, std::move(series));
    }
    for (std::size_t at = 0; at < known_.size(); ++at) {
      if (known_[at].is_live() && Json(known_[at].series) != Json(before[at].series))
        changed_.push_back(known_[at]);
    }
    return changed_;
  }

 private:
  // A sweep of one config may name it anew each night.
  [[nodiscard]] Nights nights_of(const std::string& config) const {
    Nights nights;
    for (const auto& night : nights_) {
      const auto found = night.size() == 1 && spec_.configs.size() == 1 ? night.begin() : night.find(config);
      nights.push_back(found == night.end() ? nullptr : &found->second);
    }
    return nights;
  }

  std::vector<Alert*> alerts_of(const std::string& config) {
    std::vector<Alert*> alerts;
    for (Alert& alert : known_) {
      if (alert.config == config ||
          (spec_.configs.size() == 1 && store_.runs.spec(alert.first_run).configs.size() == 1))
        alerts.push_back(&alert);
    }
    return alerts;
  }

  /// Those that are only now plain join the alert of their night.
  void raise(const std::string& config, const ConfigJudge& own, std::size_t onset,
             std::vector<AlertedSeries> series) {
    for (Alert* alert : alerts_of(config)) {
      if (!alert->is_live() || alert->first_run != runs_[onset].id) continue;
      append(alert->series, series);
      return sort_worst_first(alert->series);
    }
    sort_worst_first(series);
    Alert alert{.line = runs_.back().line.value_or(""),
                .config = config,
                .last_good_run = own.last_good_run(series.front(), onset),
                .first_run = runs_[onset].id,
                .raised_by = runs_.back().id};
    alert.series = std::move(series);
    alert.host_changes = store_.machine.changes_between(alert.last_good_run, alert.first_run);
    changed_.push_back(std::move(alert));
  }

  Store& store_;
  std::vector<RunRow> runs_;
  RunSpec spec_;
  SampleReader reader_;
  std::vector<Alert> known_;
  std::vector<std::map<std::string, ConfigFigures>> nights_;
  std::vector<Alert> changed_;
};

Judgement judge_run(const JudgeRun& request) {
  Store store(request.database, ReadOnly());
  const RunRow run = store.runs.get(request.run);
  const std::vector<CellSummary> summary = store.summaries.compute(run.id);
  Judgement judgement;
  std::size_t figures = 0;
  for (const CellSummary& cell : summary) {
    judgement.summary.push_back(
        {{cell.config, cell.job, cell.cell.name, cell.cell.matrix, cell.gpus}, to_base64(cell.figures)});
    figures += cell.figures.size() / sizeof(StoredFigure);
  }
  const std::vector<RunRow> runs =
      run.line && !run.cancel_requested ? line_up_to(store, run, figures) : std::vector<RunRow>();
  if (!runs.empty()) judgement.alerts = LineJudge(store, runs, summary).judge();
  return judgement;
}

}  // namespace

void add_alert_operations(Operations& operations) { operations.add(judge_run); }

}  // namespace sweepd
