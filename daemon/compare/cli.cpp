#include "daemon/compare/cli.hpp"

#include "base/error.hpp"
#include "base/json.hpp"
#include "daemon/analysis/comparison_text.hpp"
#include "daemon/compare/feature.hpp"
#include "daemon/compare/messages.hpp"
#include "daemon/compare/ranking_text.hpp"
#include "daemon/run_cli/presenter.hpp"

namespace sweepd {
namespace {

constexpr int kExitRegression = 3;

void add_gate_flag(CommandOptions& options, bool& value) {
  options.flag("--fail-on-regression", value,
               "Exit 3 if a benchmark or a geometric mean regressed, or one is missing");
}

/// If --fail-on-regression could not have failed.
Strings gate_warnings(const ComparisonSummary& comparison) {
  return comparison.gate_warning ? Strings{"--fail-on-regression: " + *comparison.gate_warning} : Strings();
}

class RegressionGate : public Presenter {
 public:
  void add_options(CommandOptions& options, Asking asking) override {
    if (asking != Asking::kSearch) add_gate_flag(options, asked_.fail_on_regression);
  }

  void add_fields(Sections& fields) override { fields.add(asked_); }

  void conclude(Session& session, RunView& run, Presentation& shown) override {
    if (asked_.fail_on_regression) run.sections.add(asked_);
    const bool is_gate = run.sections.get<GateSection>().fail_on_regression;
    const bool has_rounds = !run.tasks.empty() && run.tasks.back().round != 1;
    const bool is_shown = has_rounds && run.configs.size() > 1 &&
                          ((!session.json && !shown.has_own_ending) || is_in_github_actions());
    if (shown.in_place_of_table || run.state == RunState::kCancelled || !(is_shown || is_gate)) return;
    const ComparisonView comparison = session.client().call(AskComparison{run_name(run.id)});
    if (!shown.has_own_ending)
      shown.closing_sentences.push_back(
          formatted("{} 'sweepctl compare {}' has the verdicts.", summarise_comparison(comparison), run.id));
    for (const MeanView& mean : shown.has_own_ending ? std::vector<MeanView>() : comparison.summaries)
      shown.columns["GEOMETRIC MEAN"][mean.config] = shown_mean(mean);
    shown.markdown_end += comparison_markdown(comparison, false);
    if (is_gate) append(shown.warnings, gate_warnings(comparison));
    if (!is_gate || !comparison.gate_failure) return;
    shown.fails_gate = true;
    if (comparison.gate_failure->by_comparison) shown.failures.push_back(summarise_comparison(comparison));
    if (shown.exit_status == 0) shown.exit_status = kExitRegression;
  }

 private:
  GateSection asked_;
};

int rank_along(const CompareCommand& given, Session& session) {
  if (!given.other.text.empty() || given.request.baseline || given.fail_on_regression)
    fail(Fault::kInput,
         "--along ranks within one run, against the best; leave out a second run, --baseline and "
         "--fail-on-regression");
  const Encoded<RankingsView> answer = session.client().call_encoded(AskRankings{
      given.request.run, given.along.value_or(""), given.request.min_effect, given.request.metric});
  if (session.json) {
    print_json(answer.json);
  } else {
    print(describe_rankings(answer.decoded(), given.all, given.markdown));
  }
  return 0;
}

int command_compare(CompareCommand& given, Session& session) {
  if (session.json && given.markdown) fail(Fault::kInput, "choose one of --json and --markdown");
  if (given.along) return rank_along(given, session);
  AskComparison& request = given.request;
  if (!given.other.text.empty()) request.baseline_run = std::exchange(request.run, given.other);
  const Encoded<ComparisonView> answer = session.client().call_encoded(request);
  const ComparisonView comparison = answer.decoded();
  for (const auto& follow_up : given.follow_ups) follow_up(session.client(), comparison);
  if (session.json) {
    print_json(answer.json);
  } else if (given.markdown) {
    print(comparison_markdown(comparison, given.all));
  } else {
    print(comparison_table(comparison, given.all));
  }
  if (!given.fail_on_regression) return 0;
  tell_warnings(gate_warnings(comparison));
  return comparison.gate_failure ? kExitRegression : 0;
}

}  // namespace

void add_regression_gate(Presenters& presenters) { presenters.add<RegressionGate>(); }

CompareCommand& add_compare_command(CommandLine& line) {
  auto [options, given] =
      line.add({"compare", "Say what changed between a run's configs, or from one run to another",
                "compare 6 7 --markdown"},
               command_compare);
  options.run(given.request.run)
      .value("OTHER", "", given.other.text, "A run to compare with the first")
      .value("--baseline", "CONFIG", given.request.baseline,
             "The config, of the first run, to compare the others with")
      .value("--along", "KEY", given.along, "Rank the values of a matrix key, of a setting, or of 'config'")
      .value("--min-effect", "PERCENT", given.request.min_effect, kMinEffectHelp)
      .repeated("--metric", "NAME", given.request.metric, kMetricHelp)
      .flag("--markdown", given.markdown, "As Markdown")
      .flag("--all", given.all, "Every row, and all that was left out");
  add_gate_flag(options, given.fail_on_regression);
  given.options = options;
  return given;
}

}  // namespace sweepd
