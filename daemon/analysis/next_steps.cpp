#include "daemon/analysis/next_steps.hpp"

#include <algorithm>
#include <cmath>

#include "base/format.hpp"
#include "base/shell.hpp"
#include "db/task_store.hpp"
#include "results/series/scale.hpp"

namespace sweepd {
namespace {

using NextSteps = std::vector<NextStep>;

class StepChooser {
 public:
  explicit StepChooser(const NextStepFacts& facts) : facts_(facts) {}

  [[nodiscard]] NextSteps choose() const {
    for (const auto consider :
         {&StepChooser::for_unfinished_run, &StepChooser::for_answers, &StepChooser::for_old_alert,
          &StepChooser::for_change, &StepChooser::for_doubt, &StepChooser::for_lone_config}) {
      if (NextSteps steps = (this->*consider)(); !steps.empty()) return steps;
    }
    return {{formatted("sweepctl report {} -o report.html", subject()), "writes a page with charts"}};
  }

 private:
  /// The runs and the metrics, as `compare` and `report` take them.
  [[nodiscard]] std::string subject() const {
    std::string words = std::to_string(run_);
    if (is_of_two_runs_) words = formatted("{} {}", facts_.request.baseline_run.value_or(0), run_);
    for (const std::string& metric : facts_.request.metrics) words += " --metric " + shell_word(metric);
    return words;
  }

  [[nodiscard]] NextStep logs() const {
    return {formatted("sweepctl logs {}", run_), "shows what the jobs printed"};
  }

  [[nodiscard]] ConfigDifferences differences_of(const std::string& config) const {
    const std::vector<ConfigDifferences>& all = summary_.differences.configs;
    const auto found = std::ranges::find(all, config, &ConfigDifferences::config);
    return found == all.end() ? ConfigDifferences() : *found;
  }

  /// Between the baseline and another config of the run.
  [[nodiscard]] NextSteps bisection(const std::string& config, bool of_answers) const {
    if (!can_launch_ || summary_.baseline_run) return {};
    const ConfigDifferences differing = differences_of(config);
    const auto is_no_package = [](const Difference& one) { return one.name == "python"; };
    const bool is_of_commits = !differing.commits.empty();
    // One package that differs is known without a search.
    if (!is_of_commits && (differing.packages.size() < 2 || facts_.spec.config(config).project ||
                           std::ranges::any_of(differing.packages, is_no_package)))
      return {};
    return {{formatted("sweepctl bisect --{} {} {} {}{}", is_of_commits ? "commits" : "packages", run_,
                       shell_word(summary_.baseline), shell_word(config), of_answers ? " --answers" : ""),
             formatted("finds the {} behind it", is_of_commits ? "commit" : "package")}};
  }

  [[nodiscard]] NextSteps for_unfinished_run() const {
    if (facts_.run.cancel_requested) return {{formatted("sweepctl retry {}", run_), "runs what is left"}};
    return {};
  }

  [[nodiscard]] NextSteps for_answers() const {
    for (const std::vector<AnswerView>* answers : {&summary_.answers, &summary_.printed}) {
      if (!answers->empty() && answers->front().verdict == AnswerVerdict::kDifferent)
        return bisection(answers->front().config, true);
    }
    return {};
  }

  /// The run before this one had that loss too, so no profile of the two would show it.
  [[nodiscard]] NextSteps for_old_alert() const {
    if (facts_.open_alerts.empty() || std::ranges::count(facts_.open_alerts, run_, &Alert::first_run) > 0)
      return {};
    const std::string& place = facts_.spec.origin.history.place;
    return {{"sweepctl alerts" + (place.empty() ? "" : " --history " + shell_word(place)),
             "says what is known of each alert"}};
  }

  [[nodiscard]] NextSteps for_change() const {
    const std::vector<ComparisonRow>& changes = summary_.gate.changes;
    const bool has_wrong_answers =
        !summary_.answers.empty() && summary_.answers.front().verdict == AnswerVerdict::kDifferent;
    if (changes.empty() || has_wrong_answers) return {};
    const ComparisonRow& worst = changes.front();
    if (worst.verdict == Verdict::kMissing) return can_launch_ ? NextSteps{logs()} : NextSteps();
    if (is_of_two_runs_) {
      if (worst.verdict != Verdict::kRegressed || differences_of(worst.config).commits.empty()) return {};
      return {{formatted("sweepctl compare {} --write-bisection slowdown", subject()),
               "prepares the search for the commit"}};
    }
    NextSteps steps = bisection(worst.config, false);
    // A profiler around a service's client cannot see the server.
    const bool can_profile = can_launch_ && facts_.request.with_past && facts_.request.metrics.empty() &&
                             may_be_profiled(worst.metric, worst.unit) && !is_served(worst.job);
    if (can_profile) steps.push_back({formatted("sweepctl explain {}", run_), "names the code"});
    return steps;
  }

  [[nodiscard]] bool is_served(const std::string& name) const {
    return std::ranges::any_of(facts_.spec.jobs,
                               [&](const JobSpec& job) { return job.name == name && job.service; });
  }

  [[nodiscard]] NextSteps for_doubt() const {
    const GateView& gate = summary_.gate;
    if (gate.passing_max_loss && can_launch_ && !facts_.is_noise_own)
      return {{"sweepctl doctor", "checks this host for causes of noise"}};
    if (gate.state == GateState::kUndecided && summary_.faults > 0 && can_launch_) return {logs()};
    const double percent = std::ceil(100 * facts_.widest_doubt);
    if (gate.state != GateState::kPassed || summary_.level_runs > 0 || percent >= 100 ||
        percent <= 100 * summary_.min_effect)
      return {};
    const std::string& baseline = facts_.request.baseline;
    return {{formatted("sweepctl compare {}{} --min-effect {:g}%", subject(),
                       baseline.empty() ? "" : " --baseline " + shell_word(baseline), percent),
             "judges the rest as finely as this noise allows"}};
  }

  [[nodiscard]] NextSteps for_lone_config() const {
    if (summary_.gate.state != GateState::kNoBaseline || facts_.spec.has_goals()) return {};
    for (const JobSpec& job : facts_.spec.jobs) {
      if (job.cells.size() < 2 || job.service) continue;
      const Json first = parse_json(stored_cell(job.cells.front()).matrix);
      const Json last = parse_json(stored_cell(job.cells.back()).matrix);
      for (const auto& item : first.items()) {
        if (last.value(item.key(), Json()) != item.value())
          return {{formatted("sweepctl compare {} --along {}", run_, shell_word(item.key())),
                   "ranks the values of that key"}};
      }
    }
    return {};
  }

  const NextStepFacts& facts_;
  const ComparisonSummary& summary_ = facts_.summary;
  RunId run_ = facts_.run.id;
  bool is_of_two_runs_ = !facts_.request.with_past && facts_.request.baseline_run.has_value();
  /// Whether this host has what it takes to launch the run's jobs again.
  bool can_launch_ =
      facts_.run.presence == Presence::kOwn && !facts_.spec.purpose.traits().launches_are_files;
};

}  // namespace

std::vector<NextStep> next_steps(const NextStepFacts& facts) { return StepChooser(facts).choose(); }

}  // namespace sweepd
