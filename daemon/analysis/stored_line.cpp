#include "daemon/analysis/stored_line.hpp"

#include <algorithm>

namespace sweepd {

std::size_t nights_to_read(const std::vector<CellSummary>& summary) {
  constexpr std::size_t kMostFigures = 4'000'000;
  std::size_t figures = 1;
  for (const CellSummary& cell : summary) figures += cell.figures.size() / sizeof(StoredFigure);
  return std::clamp<std::size_t>(kMostFigures / figures, kLongestOnset, kNightsOfUse);
}

StoredLine::StoredLine(Store& store, SampleReader& reader, const std::vector<RunRow>& past, const RunRow& run,
                       const std::vector<CellSummary>& summary) {
  nights_.reserve(past.size() + 1);
  for (const RunRow& earlier : past) nights_.push_back(reader.load_figures(earlier.id));
  nights_.push_back(reader.load_figures(run.id, &summary));
  const RunSpec spec = store.runs.spec(run.id);
  line = {.name = run.line.value_or(""),
          .runs = ids_of(past),
          .nights = nights_,
          .min_effect = spec.min_effect,
          .max_loss = spec.max_loss_or_default(),
          .benchmarks_may_differ = spec.purpose.traits().launches_are_files,
          .has_one_config = [&store](RunId id) { return store.runs.spec(id).has_one_config(); }};
  line.runs.push_back(run.id);
  for (std::size_t night = 0; night < past.size(); ++night) {
    if (!past[night].is_night()) line.added_later.insert(night);
  }
}

}  // namespace sweepd
