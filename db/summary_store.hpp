#pragma once

#include "db/task_store.hpp"

namespace sweepd {

/// One stored series in one run or, where its launches did different work, in one of them. These very bytes
/// are stored, so the layout never changes.
struct StoredFigure {
  double median = 0;  ///< Of its launches.
  std::uint32_t series = 0;
  std::uint32_t variant = 0;
  std::uint32_t settings = 0;
  float error = 0;  ///< Of that median, as a fraction. Below zero if the launches are too few to tell.
};
static_assert(sizeof(StoredFigure) == 24);

/// A config's job and cell, whose tasks came to an end of their own. If they all failed, it has no figures.
struct CellSummary {
  std::string config;
  std::string job;
  StoredCell cell;
  std::string figures;
  std::string gpus;                ///< Its main_slot(). Empty in a run without slots.
  std::size_t launches = 0;        ///< Zero if they are not known.
  std::vector<std::size_t> given;  ///< For each figure, the launches that gave it. Empty if all did.

  [[nodiscard]] std::vector<StoredFigure> unpacked() const;
  void add(const StoredFigure& figure) {
    figures.append(reinterpret_cast<const char*>(&figure), sizeof figure);
  }
};

class SummaryStore {
 public:
  explicit SummaryStore(Database& db) : db_(db) {}

  /// Whether to take a job's stored series, in place of the main ones.
  using Choice = std::function<bool(const std::string& job, std::int64_t series, bool is_main)>;

  /// From the measurements, which takes as long as reading them.
  std::vector<CellSummary> compute(RunId run, const Choice& choice = nullptr);
  /// The stored one, or else compute()'s.
  std::vector<CellSummary> of_run(RunId run);
  void replace(RunId run, const std::vector<CellSummary>& cells);
  /// For the runs of a database that had no summaries.
  void fill_all();

 private:
  Database& db_;
};

}  // namespace sweepd
