#include "db/summary_store.hpp"

#include <cmath>
#include <cstring>

#include <span>
#include "base/json.hpp"
#include "db/launches.hpp"
#include "results/identity/settings.hpp"
#include "results/measurement.hpp"
#include "results/stats/cards.hpp"
#include "results/stats/median.hpp"

namespace sweepd {
namespace {

struct LaunchValue {
  std::array<std::uint32_t, 3> ids;
  StepId attempt;
  double value;

  auto operator<=>(const LaunchValue&) const = default;  // NOLINT(modernize-use-nullptr): it has no 0.
};

/// The values are in order, and have the same ids.
void add_figure(CellSummary& cell, std::span<const LaunchValue> values) {
  std::vector<double> launches;
  for (std::size_t first = 0, end = 0; first < values.size(); first = end) {
    while (end < values.size() && values[end].attempt == values[first].attempt) ++end;
    launches.push_back(values[(first + end - 1) / 2].value / 2 + values[(first + end) / 2].value / 2);
  }
  const double median = median_of(launches);
  const auto& ids = values.front().ids;
  cell.add({median, ids[0], ids[1], ids[2], error_of_median(launches, median)});
  cell.given.push_back(launches.size());
}

/// `tells_work` says whether the settings of that id hold amounts of work.
void add_figures(CellSummary& cell, std::vector<LaunchValue>& values,
                 const std::function<bool(std::uint32_t)>& tells_work) {
  std::sort(values.begin(), values.end());
  const auto pack = [&](std::size_t first, std::size_t count) {
    add_figure(cell, std::span(values).subspan(first, count));
  };
  for (std::size_t first = 0, end = 0; first < values.size(); first = end) {
    const auto& ids = values[first].ids;
    while (end < values.size() && values[end].ids == ids) ++end;
    const auto has_same_name = [&](std::size_t at) {
      return at < values.size() && values[at].ids[0] == ids[0] && values[at].ids[1] == ids[1];
    };
    // Five launches that did the same work must outweigh one that did other work, so each keeps its own
    // figure.
    if (end - first > 1 && (has_same_name(first - 1) || has_same_name(end)) && tells_work(ids[2])) {
      for (std::size_t at = first; at < end; ++at) pack(at, 1);
    } else {
      pack(first, end - first);
    }
  }
  if (std::ranges::count(cell.given, cell.launches) == std::ssize(cell.given)) cell.given.clear();
}

}  // namespace

std::vector<StoredFigure> CellSummary::unpacked() const {
  std::vector<StoredFigure> all(figures.size() / sizeof(StoredFigure));
  if (!all.empty())
    std::memcpy(static_cast<void*>(all.data()), figures.data(), all.size() * sizeof(StoredFigure));
  return all;
}

std::vector<CellSummary> SummaryStore::compute(RunId run, const Choice& choice) {
  std::vector<CellSummary> cells;
  std::vector<std::vector<LaunchValue>> values;
  std::map<Strings, std::size_t> places;
  std::map<std::size_t, Strings> slots;
  for (const TaskRow& task : TaskStore(db_).list(run)) {
    if (!has_concluded(task)) continue;
    const auto [place, is_new] =
        places.emplace(Strings{task.plan.config, task.plan.job, task.cell.name}, cells.size());
    if (is_new) cells.push_back({task.plan.config, task.plan.job, task.cell});
    values.resize(cells.size());
    ++cells[place->second].launches;
    if (task.state == TaskState::kEnvFailed) continue;
    if (task.result.busy_slots) slots[place->second].push_back(task.gpus);
    std::vector<LaunchValue>& own = values[place->second];
    db_.for_each(
        "SELECT series_id, variant_id, settings_id, value, is_main, iif(?2, NULL, (SELECT metric FROM series "
        "WHERE id "
        "= series_id)) FROM measurements WHERE attempt_id = ?1 AND is_main >= ?3",
        {task.attempt, task.state == TaskState::kSucceeded, !choice}, [&](Row& row) {
          const auto id = [&] { return static_cast<std::uint32_t>(row.integer()); };
          const LaunchValue value{{id(), id(), id()}, task.attempt, row.real()};
          const bool is_main = row.boolean();
          if (choice && !choice(task.plan.job, value.ids[0], is_main)) return;
          if (task.state == TaskState::kSucceeded || is_pass_rate_metric(row.text())) own.push_back(value);
        });
  }
  const auto tells_work = [&](std::uint32_t id) {
    const auto read = [](Row& row) { return row.text(); };
    return has_facts(
        db_.select_one("SELECT settings FROM harness_settings WHERE id = ?", {id}, read).value_or(""));
  };
  for (std::size_t at = 0; at < cells.size(); ++at) add_figures(cells[at], values[at], tells_work);
  for (const auto& [at, of_launches] : slots) cells[at].gpus = main_slot(of_launches);
  return cells;
}

std::vector<CellSummary> SummaryStore::of_run(RunId run) {
  std::vector<CellSummary> cells = db_.select(
      "SELECT config, job, cell_name, matrix, figures, gpus, launches, given FROM summaries WHERE run_id = ? "
      "ORDER BY rowid",
      {run}, [](Row& row) {
        return CellSummary{row.text(),
                           row.text(),
                           {row.text(), row.text()},
                           row.text(),
                           row.text(),
                           static_cast<std::size_t>(row.integer()),
                           parse_json(row.text()).get<std::vector<std::size_t>>()};
      });
  return cells.empty() ? compute(run) : cells;
}

void SummaryStore::replace(RunId run, const std::vector<CellSummary>& cells) {
  db_.transact([&] {
    db_.execute("DELETE FROM summaries WHERE run_id = ?", {run});
    for (const CellSummary& one : cells)
      db_.execute("INSERT INTO summaries VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                  {run, one.config, one.job, one.cell.name, one.cell.matrix,
                   std::span<const char>(one.figures), one.gpus, one.launches, dump_json(one.given)});
  });
}

void SummaryStore::fill_all() {
  for (const RunId run :
       db_.select("SELECT id FROM runs WHERE queue_position IS NULL AND state != 'importing'", {},
                  [](Row& row) { return row.integer(); }))
    replace(run, compute(run));
}

}  // namespace sweepd
