#include "db/tail_finder.hpp"

#include <algorithm>

namespace sweepd {
namespace {

/// Whether the user has named it as not main. `{"*": {main: false}}` only clears the way for those that are.
bool is_dismissed(const std::vector<MetricRule>& rules, const std::string& metric) {
  return std::ranges::any_of(rules, [&](const MetricRule& rule) {
    return rule.main == false && rule.pattern != "*" && matches_name(rule.pattern, metric);
  });
}

SeriesKey key_of_measured(const Series& series) {
  SeriesKey key = series.key();
  key.metric = statistic_in(series.metric).measured;
  return key;
}

}  // namespace

void TailFinder::note_main(const std::string& job, const std::string& metric) {
  OfJob& own = jobs_[job];
  if (own.main_metrics.insert(metric).second) own.measured.insert(statistic_in(metric).measured);
}

std::optional<std::string> TailFinder::measured_by(const std::string& job, std::int64_t series) {
  const std::string metric =
      db_.select("SELECT metric FROM series WHERE id = ?", {series}, [](Row& row) { return row.text(); })
          .at(0);
  const Statistic statistic = statistic_in(metric);
  if (!statistic.is_tail || (rules_.contains(job) && is_dismissed(rules_.at(job).metrics, metric)))
    return std::nullopt;
  return statistic.measured;
}

bool TailFinder::is_tail(const std::string& job, std::int64_t series) {
  OfJob& own = jobs_[job];
  const auto [entry, is_new] = own.candidates.try_emplace(series);
  if (is_new) entry->second = measured_by(job, series);
  const std::optional<std::string>& measured = entry->second;
  return measured && own.measured.contains(*measured);
}

std::map<std::size_t, std::size_t> TailFinder::mains_of(const std::set<std::size_t>& tails,
                                                        const std::vector<Series>& series) {
  if (tails.empty()) return {};
  std::map<SeriesKey, std::size_t> mains;
  for (std::size_t index = 0; index < series.size(); ++index) {
    if (!tails.contains(index)) mains.emplace(key_of_measured(series[index]), index);
  }
  std::map<std::size_t, std::size_t> found;
  for (const std::size_t tail : tails) {
    if (const auto main = mains.find(key_of_measured(series[tail])); main != mains.end())
      found[tail] = main->second;
  }
  return found;
}

}  // namespace sweepd
