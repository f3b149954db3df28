#include "daemon/compare/rankings.hpp"

#include <cmath>
#include "base/text.hpp"
#include "daemon/analysis/sides.hpp"
#include "daemon/compare/wrong_settings.hpp"
#include "db/store.hpp"
#include "results/identity/variant.hpp"
#include "results/identity/work.hpp"
#include "results/series/scale.hpp"
#include "results/stats/looks.hpp"
#include "results/stats/median.hpp"
#include "results/stats/ranking.hpp"
#include "sweeps/plan/group.hpp"

namespace sweepd {
namespace {

/// A ranking before its statistics.
struct Field {
  RankingView view;
  Better better = Better::kLower;
  std::vector<RankedEntry> entries;
  std::vector<std::vector<Launch>> launches;
  std::vector<Work> work;
  bool is_along_load = false;  ///< The number of requests is then usually set in step with it.
};

/// The median. Nothing if the harness does not say.
std::optional<double> amount_of(const Work& work, const char* key) {
  if (!work.contains(key)) return std::nullopt;
  std::vector<double> amounts;
  for (const std::string& text : work.at(key)) amounts.push_back(parse_number(text).value_or(0));
  return median_of(amounts);
}

/// A setting is not the best for having dropped its slowest requests. SGLang counts no failures, so there
/// only a lower `completed` shows them.
void leave_out_lossy_entries(Field& field) {
  if (counts_requests(field.view.metric)) return;
  const bool has_rates =
      std::ranges::all_of(field.work, [](const Work& work) { return work.contains(kSuccessRate); });
  if (!has_rates && field.is_along_load) return;
  const char* key = has_rates ? kSuccessRate : kCompleted;
  double most = 0;
  for (const Work& work : field.work) most = std::max(most, amount_of(work, key).value_or(0));
  for (std::size_t at = field.work.size(); at-- > 0;) {
    if (amount_of(field.work[at], key).value_or(most) > most * (1 - kMostLostRequests) || most == 0) continue;
    field.view.unranked.push_back(field.entries[at].value);
    const auto position = static_cast<std::ptrdiff_t>(at);
    field.entries.erase(field.entries.begin() + position);
    field.launches.erase(field.launches.begin() + position);
    field.work.erase(field.work.begin() + position);
  }
}

Strings keys_in(const std::string& along) {
  Strings keys;
  for (const std::string& part : split(along, ',')) {
    const std::string key(trim(part));
    if (!key.empty() && !is_listed(keys, key)) keys.push_back(key);
  }
  if (keys.empty()) fail(Fault::kInput, "--along needs a key, or several with commas between them");
  return keys;
}

class Ranker {
 public:
  explicit Ranker(const RankSettings& request)
      : store_(request.database, ReadOnly()),
        spec_(store_.runs.spec(request.run)),
        reader_(store_.read_samples({request.run}, request.metrics)),
        samples_(reader_.load(request.run)),
        view_{request.run, request.along, kErrorRate, request.min_effect.value_or(spec_.min_effect)} {
    reader_.require_metrics();
    for (auto& [config, samples] : samples_)
      samples.launches_are_files = spec_.purpose.traits().launches_are_files;
  }

  RankingsView rank() {
    const std::vector<PlannedCell> cells = planned_cells(spec_);
    const bool is_of_matrix = std::any_of(cells.begin(), cells.end(), [&](const PlannedCell& cell) {
      const Json matrix = parse_json(cell.matrix);
      return std::ranges::all_of(keys_, [&](const std::string& key) { return matrix.contains(key); });
    });
    is_along_configs_ = view_.along == "config" && !is_of_matrix;
    const std::optional<RunAnswers> answers = store_.answers.verdicts(store_.runs.get(view_.run));
    if (!answers && store_.answers.any_of_run(view_.run))
      view_.notes.emplace_back("the run's answers have not been compared, so the best may be wrong");
    wrong_.emplace(answers.value_or(RunAnswers()), is_along_configs_ ? Strings() : keys_, spec_.baseline);
    append(view_.notes, wrong_->doubts);
    note_capacities_beyond_range();
    if (is_along_configs_) {
      gather_configs();
    } else {
      gather_along_key(cells, is_of_matrix);
    }
    const auto contested = std::count_if(fields_.begin(), fields_.end(),
                                         [](const Field& field) { return field.entries.size() > 1; });
    for (Field& field : fields_)
      judge(field, kErrorRate / static_cast<double>(std::max<std::ptrdiff_t>(contested, 1)));
    add_notes(is_of_matrix);
    return view_;
  }

 private:
  /// A setting that mostly fails is not the best, however quick its lucky launches were.
  void enter(Field& field, const Json& value, const std::string& config, const Station& station) {
    const ConfigSamples& samples = samples_[config];
    const std::vector<Launch> launches = station.series ? samples.of(*station.series) : std::vector<Launch>();
    // A load is probed only in some rounds.
    const bool is_of_probes = spec_.job(field.view.job).capacity && field.view.metric != kCapacityMetric;
    const std::size_t tried = is_of_probes ? 0 : reader_.concluded(samples, field.view.job, station.cell);
    const std::size_t failed = std::max(tried, launches.size()) - launches.size();
    if (failed > launches.size()) return field.view.unranked.push_back(value);
    if (launches.empty()) return;
    if (const std::string* reason = wrong_->find(config, station.cell)) {
      if (!is_listed(view_.notes, *reason)) view_.notes.push_back(*reason);
      return field.view.different_answers.push_back(value);
    }
    field.entries.push_back({.value = value, .launches = launches.size(), .failed = failed});
    field.launches.push_back(launches);
    const auto work = samples.work.find(station.series.value_or(SIZE_MAX));
    field.work.push_back(work == samples.work.end() ? Work() : work->second);
  }

  void note_capacities_beyond_range() {
    std::set<std::string> beyond;
    for (const TaskRow& task : spec_.has_goals() ? store_.tasks.list(view_.run) : std::vector<TaskRow>()) {
      if (task.result.goals.is_search_in(SearchState::kHighestMeets))
        beyond.insert(task.plan.config + " " + JobCell{"", task.plan.job, task.cell.name}.shown_job());
    }
    if (!beyond.empty())
      view_.notes.push_back(
          "these met their targets at the highest load, so they have no capacity there and may be the "
          "best: " +
          join_some({beyond.begin(), beyond.end()}, 5));
  }

  void keep(Field field) {
    if (field.entries.empty()) return;
    if (field.better == Better::kUnknown) {
      directionless_.insert(how_to_state_direction(field.view.benchmark, field.view.metric));
      return;
    }
    leave_out_lossy_entries(field);
    for (const Work& work : field.work) {
      const WorkChange change = change_of_work(field.work.front(), work);
      if (change.is_large() && is_along_configs_)
        unequal_work_.insert(change.amounts.begin(), change.amounts.end());
    }
    fields_.push_back(std::move(field));
  }

  void gather_configs() {
    if (spec_.configs.size() < 2)
      fail(Fault::kInput, "run {} has one config, so there is nothing to rank along 'config'", view_.run);
    for (std::size_t index = 0; index < reader_.series().size(); ++index) {
      const Series& series = reader_.series()[index];
      Field field{{series_view("", series)}, series.better};
      for (const Config& config : spec_.configs)
        enter(field, config.name, config.name, {"", index, series.cell});
      keep(std::move(field));
    }
  }

  void gather_along_key(const std::vector<PlannedCell>& cells, bool is_of_matrix) {
    const std::vector<Lineup> lineups = line_up(reader_.series(), cells, keys_);
    if (lineups.empty()) refuse(cells, is_of_matrix);
    for (const Config& config : spec_.configs) {
      for (const Lineup& lineup : lineups) {
        Field field{{series_view(config.name, lineup.common)}, lineup.common.better};
        Strings moving = lineup.followers;
        append(moving, keys_);
        field.is_along_load = has_any_word(moving, {"request_rate", "max_concurrency"});
        for (const Station& station : lineup.stations)
          enter(field, parse_json(station.value), config.name, station);
        followers_.insert(lineup.followers.begin(), lineup.followers.end());
        keep(std::move(field));
      }
    }
  }

  [[noreturn]] void refuse(const std::vector<PlannedCell>& cells, bool is_of_matrix) const {
    Strings keys = varied_keys(reader_.series(), cells);
    const auto unknown =
        std::ranges::find_if(keys_, [&](const std::string& key) { return !is_listed(keys, key); });
    if (is_of_matrix || unknown == keys_.end())
      fail(Fault::kInput,
           "run {} has no benchmark that was measured at two values of '{}', all else being equal{}",
           view_.run, one_line(view_.along, 60),
           keys_.size() > 1 ? "; several keys must all be of one job's matrix, or all settings of its harness"
                            : "");
    if (spec_.configs.size() > 1 && keys_.size() == 1) keys.emplace_back("config");
    fail(Fault::kInput, "run {} does not vary '{}'; {}", view_.run, one_line(*unknown, 60),
         keys.empty() ? "give a job a 'matrix'" : suggest(*unknown, keys));
  }

  void judge(Field& field, double risk) {
    const bool is_paired =
        !spec_.purpose.traits().launches_are_files &&
        (is_along_configs_ ? are_partners_paired(spec_, spec_.baseline) : !spec_.spreads_rounds());
    const RankingRules rules{field.better, risk, view_.min_effect, is_paired,
                             is_along_configs_ && spec_.spreads_rounds()};
    // Ranking goes by ratios, and those of these values are the differences of an error rate.
    const Scale scale(field.view.metric, field.view.unit, view_.min_effect);
    for (std::vector<Launch>& launches : field.launches) {
      for (Launch& launch : launches)
        launch.value = scale.is_of_differences() ? std::exp(scale.position(launch.value)) : launch.value;
    }
    for (Placing placing : rank_entries(field.launches, rules, estimator_)) {
      if (scale.is_of_differences())
        placing = {
            .entry = placing.entry, .median = scale.value(std::log(placing.median)), .rank = placing.rank};
      RankedEntry& entry = field.view.entries.emplace_back(std::move(field.entries[placing.entry]));
      entry.median = placing.median;
      entry.ratio = placing.ratio;
      entry.rank = placing.rank;
      if (placing.interval) {
        entry.low = placing.interval->low;
        entry.high = placing.interval->high;
      }
      if (placing.rank == Rank::kUnknown)
        rounds_needed_ = std::max(rounds_needed_, rounds_to_rank(field.launches.size(), rules));
    }
    view_.rankings.push_back(std::move(field.view));
  }

  void add_notes(bool is_of_matrix) {
    Strings& notes = view_.notes;
    if (rounds_needed_ > 0)
      notes.push_back(
          formatted("an unknown value has too few launches to be called worse; that takes {} rounds, "
                    "so set 'repeat: {}'",
                    rounds_needed_, rounds_needed_));
    for (const std::string& key : keys_) followers_.erase(key);
    if (followers_.erase("") > 0) followers_.insert("the variant");
    if (!followers_.empty())
      notes.push_back(formatted("these change with {}, and are taken to be part of it: {}", view_.along,
                                join_some({followers_.begin(), followers_.end()}, 5)));
    if (!unequal_work_.empty())
      notes.push_back("the configs did different work, so the best may only have done less: " +
                      join_some({unequal_work_.begin(), unequal_work_.end()}, 3));
    if (!directionless_.empty())
      notes.push_back("a metric whose direction is unknown is not ranked; " + *directionless_.begin());
    if (spec_.order == Order::kSequential)
      notes.emplace_back(
          "the order was the same in each round, so a drift of the host can pass for a difference");
    if (!is_of_matrix && !is_along_configs_)
      notes.push_back(
          formatted("the harness chose the order of {}, so a drift within a launch can pass for a difference",
                    view_.along));
    if (is_of_matrix && spec_.spreads_rounds())
      notes.emplace_back(
          spec_.spans_hosts()
              ? "Slurm may have given the cells different nodes"
              : "the cells ran on different cards, so a difference between those can pass for theirs");
    if (spec_.is_adaptive())
      notes.emplace_back(
          "the number of rounds depended on the values, so the error rate is only approximate");
    if (!has_ended(store_.runs.get(view_.run).state))
      notes.emplace_back("the run has not ended; the error rate holds for its final ranks");
    const auto compiled = [](const auto& entry) { return !entry.second.compiling.empty(); };
    if (spec_.caches == CacheLife::kRun && std::any_of(samples_.begin(), samples_.end(), compiled))
      notes.emplace_back(
          "a job kept its compile caches from round to round, so its ranks hold for this one tuning; set "
          "'caches: round' to tune afresh in each");
  }

  Store store_;
  RunSpec spec_;
  SampleReader reader_;
  std::map<std::string, ConfigSamples> samples_;
  RankingsView view_;
  Strings keys_ = keys_in(view_.along);
  bool is_along_configs_ = false;
  std::optional<WrongSettings> wrong_;
  std::vector<Field> fields_;
  ShiftEstimator estimator_;
  std::set<std::string> followers_;
  std::set<std::string> directionless_;
  std::set<std::string> unequal_work_;
  int rounds_needed_ = 0;
};

}  // namespace

RankingsView rank_settings(const RankSettings& request) { return Ranker(request).rank(); }

}  // namespace sweepd
