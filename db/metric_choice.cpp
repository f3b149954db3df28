#include "db/metric_choice.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "results/measurement.hpp"

namespace sweepd {
namespace {

/// What the rules say of main metrics: each job, pattern and answer.
std::vector<std::tuple<std::string, std::string, bool>> main_rules(const RulesOfRun& rules) {
  std::vector<std::tuple<std::string, std::string, bool>> all;
  for (const auto& [job, own] : rules) {
    for (const MetricRule& rule : own.metrics) {
      if (rule.main) all.emplace_back(job, rule.pattern, rule.main.value_or(false));
    }
  }
  return all;
}

std::optional<bool> is_main_under(const RulesOfRun& rules, const SeriesKey& key) {
  const auto found = rules.find(key.job);
  return found == rules.end() ? std::nullopt : is_main_by_rules(found->second.metrics, key);
}

/// A metric is main for all benchmarks of a job or for none, so a benchmark that has gone still has its main
/// ones.
SeriesKey key_of_metric(const SeriesKey& key) {
  return {.job = key.job, .benchmark = is_nameless(key.metric) ? key.benchmark : "", .metric = key.metric};
}

}  // namespace

MetricChoice::MetricChoice(Database& db, const std::vector<RunId>& runs, Strings named)
    : db_(db), named_(std::move(named)) {
  for (const RunId run : std::set<RunId, std::greater<>>(runs.begin(), runs.end())) {
    const auto is_marked = [&](const char* mark) {
      return db.find_integer("SELECT instr(spec, ?) FROM run_specs WHERE run_id = ?", {mark, run}) > 0;
    };
    if (is_marked(R"("is_imported":true)")) continue;
    RulesOfRun own = SettingsStore(db).rules_of(run);
    db.for_each("SELECT DISTINCT job FROM tasks WHERE run_id = ?", {run}, [&](Row& row) {
      const std::string job = row.text();
      if (latest_.try_emplace(job, run).second) rules_[job] = own[job];
    });
    // Only such a run may have left a job out.
    if (!is_marked(R"("is_adjusted":true)")) break;
  }
}

void MetricChoice::turn_to(RunId run) {
  RulesOfRun own = SettingsStore(db_).rules_of(run);
  if (main_rules(own) != main_rules(own_rules_)) decided_.clear();
  own_rules_ = std::move(own);
  is_as_stored_ = named_.empty() && main_rules(own_rules_) == main_rules(rules_);
}

bool MetricChoice::is_main_in_latest(const SeriesKey& key) {
  if (!latest_mains_) {
    std::set<SeriesKey>& mains = latest_mains_.emplace();
    for (const auto& entry : latest_) {
      db_.for_each(
          "SELECT benchmark, metric FROM series WHERE id IN (SELECT series_id FROM tasks CROSS JOIN "
          "measurements "
          "USING (attempt_id) WHERE run_id = ? AND job = ? AND is_main)",
          {entry.second, entry.first}, [&](Row& row) {
            mains.insert(key_of_metric({entry.first, "", row.text(), "", row.text()}));
          });
    }
  }
  return latest_mains_.value().contains(key_of_metric(key));
}

std::optional<bool> MetricChoice::decide(const SeriesKey& key) {
  if (!named_.empty()) {
    seen_.insert(key.metric);
    if (is_nameless(key.metric)) seen_.insert(key.benchmark);
    return std::ranges::any_of(
        named_, [&](const std::string& name) { return matches_metric(name, key.benchmark, key.metric); });
  }
  if (const std::optional<bool> stated = is_main_under(rules_, key)) return stated;
  // A rule that has since been removed set its mark, so only the latest run shows what its format says.
  if (latest_.contains(key.job) && is_main_under(own_rules_, key)) return is_main_in_latest(key);
  return std::nullopt;
}

bool MetricChoice::takes(const std::string& job, std::int64_t series, bool is_main) {
  const auto [entry, is_new] = decided_[job].try_emplace(series);
  if (is_new) {
    const auto read = [&](Row& row) { return SeriesKey{job, "", row.text(), "", row.text()}; };
    entry->second =
        decide(db_.select("SELECT benchmark, metric FROM series WHERE id = ?", {series}, read).at(0));
  }
  return entry->second.value_or(is_main);
}

void MetricChoice::require_named() const {
  for (const std::string& pattern : named_) {
    if (std::ranges::none_of(seen_, [&](const std::string& name) { return matches_name(pattern, name); }))
      fail(Fault::kInput, "no metric '{}' is stored{}", one_line(pattern, 100),
           seen_.empty() ? "" : "; " + one_line(suggest(pattern, {seen_.begin(), seen_.end()}), 1000));
  }
}

}  // namespace sweepd
