#include <algorithm>

#include "base/table.hpp"
#include "base/text.hpp"
#include "daemon/analysis/comparison_text.hpp"
#include "daemon/api/tones.hpp"
#include "daemon/backfill/feature.hpp"
#include "daemon/backfill/messages.hpp"
#include "daemon/history/messages.hpp"
#include "daemon/run_cli/follow.hpp"
#include "daemon/run_cli/submitting.hpp"

namespace sweepd {
namespace {

struct StepView : SeriesView {
  std::int64_t run = 0;
  Text commit;
  Text previous_commit;
  std::optional<double> ratio;
  Verdict verdict = Verdict::kRegressed;
  SWEEPD_FIELDS_AFTER(SeriesView, run, commit, previous_commit, ratio, verdict);
};

/// In the order of the commits.
std::vector<StepView> steps_of(Client& client, const BackfillView& filled) {
  constexpr std::int64_t kAllRuns = 10'000;
  AskHistory request{sweep_named(filled.folder)};
  request.ledger = filled.ledger;
  request.limit = kAllRuns;
  request.latest = 1;
  request.branch = filled.line.empty() ? "main" : filled.line;
  const HistoryView history = client.call(request);
  std::map<std::int64_t, Text> commits;
  for (const PastRun& run : history.runs) commits[run.id] = run.commit;
  std::multimap<std::int64_t, StepView> by_run;
  for (const TrackView& track : history.benchmarks) {
    for (const ChangePointView& point : track.change_points)
      by_run.emplace(point.run, StepView{track, point.run, commits[point.run], commits[point.previous_run],
                                         point.ratio, point.verdict});
  }
  std::vector<StepView> steps;
  for (const PastRun& run : history.runs) {
    for (auto [entry, end] = by_run.equal_range(run.id); entry != end; ++entry)
      steps.push_back(entry->second);
  }
  return steps;
}

std::string describe_steps(const std::vector<StepView>& steps) {
  if (steps.empty()) return "No benchmark has a step that has lasted.\n";
  Table table({"COMMITS", "RUN", "CONFIG", "BENCHMARK", "METRIC", "CHANGE", "VERDICT"});
  table.say_once({"CONFIG", "METRIC"});
  table.paint("VERDICT", tone_of);
  const bool with_job = has_several_jobs(steps);
  for (const StepView& step : steps)
    table.add({formatted("{}..{}", step.previous_commit.value_or("").substr(0, 12),
                         step.commit.value_or("").substr(0, 12)),
               std::to_string(step.run), step.config, shown_benchmark(step, with_job), step.metric,
               shown_ratio(step.ratio), std::string(name_of(step.verdict))});
  return table.text();
}

/// Returns false if an interrupt has cancelled the rest.
bool follow_all(Client& client, BackfillView& filled) {
  for (std::size_t at = 0; at < filled.runs.size() && !was_interrupted(); ++at) {
    BackfillView::Entry& entry = filled.runs[at];
    tell(formatted("Commit {} of {}, {}, is run {}.", at + 1, filled.runs.size(), entry.commit.substr(0, 12),
                   entry.id));
    follow_run(client, {run_name(entry.id), true, false});
    entry.state = client.call(ShowRun{run_name(entry.id)}).state;
  }
  if (!was_interrupted()) return true;
  // From the last, so that none of them starts meanwhile.
  for (auto entry = filled.runs.rbegin(); entry != filled.runs.rend(); ++entry)
    entry->state = client.call(CancelRun{run_name(entry->id)}).state;
  tell("The runs that were left are cancelled. The same command goes on from there.");
  return false;
}

int fill_history(FillHistory request, Session& session, const Presenters& presenters) {
  Client& client = session.client();
  const Json more = complete_request(request, presenters);
  BackfillView filled = client.call(request, more);
  if (!follow_all(client, filled)) {
    if (session.json) print_json(filled);
    return kExitCancelled;
  }
  Strings failed;
  for (const BackfillView::Entry& entry : filled.runs) {
    if (entry.state != RunState::kSucceeded) failed.push_back(std::to_string(entry.id));
  }
  const std::vector<StepView> steps = steps_of(client, filled);
  Json json = filled;
  json["id"] = (filled.runs.empty() ? filled.skipped : filled.runs).back().id;
  json["steps"] = steps;
  const bool has_measured_nothing = filled.skipped.empty() && failed.size() == filled.runs.size();
  session.show(
      json,
      formatted("Measured {}, and skipped {} that the sweep had.{}\n\n{}",
                count_of(filled.runs.size(), "commit"), filled.skipped.size(),
                failed.empty() ? "" : formatted(" These runs did not succeed: {}.", join_some(failed, 10)),
                has_measured_nothing && steps.empty()
                    ? formatted("'sweepctl logs {}' shows what happened.\n", failed.front())
                    : describe_steps(steps)));
  return failed.empty() ? 0 : 1;
}

class Backfilling : public Presenter {
 public:
  explicit Backfilling(const Presenters& presenters) : presenters_(presenters) {}

  void add_run_options(CommandOptions& options) override {
    options
        .value("--commits", "A..B", commits_,
               "Fill the sweep's history from the first-parent commits of this range")
        .value("--steps", "N", steps_, "With that, only N of them, evenly spread");
  }

  std::optional<int> take_over(const SubmitSweep& request, Session& session) override {
    if (steps_ && !commits_) fail(Fault::kInput, "--steps needs a range; give one with --commits A..B");
    if (!commits_) return std::nullopt;
    return fill_history({request, *commits_, steps_}, session, presenters_);
  }

 private:
  const Presenters& presenters_;
  Text commits_;
  std::optional<std::int64_t> steps_;
};

}  // namespace

void add_backfill_presenter(Presenters& presenters) { presenters.add<Backfilling>(presenters); }

}  // namespace sweepd
