#include "daemon/compare/gate_cli.hpp"

#include "base/format.hpp"
#include "daemon/analysis/comparison_text.hpp"
#include "daemon/analysis/goal_text.hpp"
#include "daemon/cli/output.hpp"
#include "daemon/compare/feature.hpp"
#include "daemon/run_cli/presenter.hpp"

namespace sweepd {
namespace {

constexpr int kExitFailed = 3;
constexpr int kExitUndecided = 5;

void add_gate_flags(CommandOptions& options, GateOptions& gate) {
  options
      .flag("--fail-on-regression", gate.fail_on_regression,
            "Exit 3 if something regressed or is missing, and 5 if a loss of max_loss is not ruled out")
      .flag("--allow-undecided", gate.allow_undecided, "With that, exit 0 in place of 5");
}

class RegressionGate : public Presenter {
 public:
  void add_options(CommandOptions& options, Asking asking) override {
    if (asking == Asking::kSweep || asking == Asking::kAb) add_gate_options(options, asked_, limit_.max_loss);
    if (asking == Asking::kWaiting) add_gate_flags(options, asked_);
  }

  void add_fields(Sections& fields) override {
    fields.add(asked_);
    fields.add(limit_);
  }

  void amend(RunView& run) override {
    auto options = run.sections.get<GateOptions>();
    options.fail_on_regression |= asked_.fail_on_regression;
    options.allow_undecided |= asked_.allow_undecided;
    run.sections.add(options);
  }

  void complete(Client& client, RunView& run) override {
    comparison_ = has_ended(run.state) ? client.call(AskGate{run_name(run.id)}) : std::nullopt;
    run.sections.add(comparison_ ? GateSection{comparison_->gate} : GateSection());
    run.sections.add(comparison_ ? comparison_->goals() : GoalsView());
  }

  void present(const RunView& run, Presentation& shown) override {
    if (!comparison_) return;
    shown.headline = gate_line(comparison_->gate);
    shown.painted_headline = gate_line(comparison_->gate, own_screen());
    shown.verdicts = describe_goals(comparison_->goals(), false, false);
    shown.next_steps = sentences_of_steps(comparison_->next_steps);
    shown.has_main_figure = comparison_->best.empty();
    if (!has_verdicts(run)) return;
    shown.verdicts += changes_table(*comparison_);
    for (const MeanView& mean : comparison_->summaries)
      shown.columns["GEOMETRIC MEAN"][mean.config] = shown_mean(mean);
    if (comparison_->gate.changes.empty()) shown.next_steps.clear();
    shown.next_steps.insert(shown.next_steps.begin(), sentence_of_compare());
  }

  void conclude(Session& session, RunView& run, Presentation& shown) override {
    const auto options = run.sections.get<GateOptions>();
    if (!comparison_ || run.state == RunState::kCancelled) return;

    const GateView& gate = comparison_->gate;
    shown.step_outputs["gate"] = name_of(gate.state);
    if (!has_verdicts(run)) {
      shown.markdown_end += describe_goals(comparison_->goals(), false, true);
    } else if (is_in_github_actions()) {
      shown.markdown_end +=
          comparison_markdown(session.client().call(AskComparison{run_name(run.id)}), false);
    }
    if (has_verdicts(run) && session.json && options.fail_on_regression && !shown.has_own_ending)
      shown.closing_sentences.push_back(summarise_comparison(*comparison_) + " " + sentence_of_compare());

    const int status = exit_status_of(gate, options);
    if (status == 0) return;
    shown.fails_gate = true;
    shown.failures.push_back(gate_line(gate));
    if (session.json) shown.closing_sentences.push_back(gate_line(gate));
    if (shown.exit_status == 0) shown.exit_status = status;
  }

 private:
  /// A run of one round has none worth showing, unless they were asked for or something has changed.
  [[nodiscard]] bool has_verdicts(const RunView& run) const {
    if (!comparison_ || comparison_->gate.state == GateState::kNoBaseline || comparison_->counts.empty())
      return false;
    const bool has_rounds = !run.tasks.empty() && run.tasks.back().round != 1;
    return run.sections.get<GateOptions>().fail_on_regression || (has_rounds && run.configs.size() > 1) ||
           !comparison_->gate.changes.empty();
  }

  [[nodiscard]] std::string sentence_of_compare() const {
    return formatted("'sweepctl compare {}' has the verdicts.", comparison_ ? comparison_->run : 0);
  }

  GateOptions asked_;
  AskedMaxLoss limit_;
  std::optional<ComparisonSummary> comparison_;
};

}  // namespace

void add_gate_options(CommandOptions& options, GateOptions& gate, Text& max_loss) {
  add_gate_flags(options, gate);
  options.value("--max-loss", "PERCENT", max_loss, kMaxLossHelp);
}

int exit_status_of(const GateView& gate, const GateOptions& options) {
  if (!options.fail_on_regression) return 0;
  if (gate.state == GateState::kFailed) return kExitFailed;
  return gate.state == GateState::kUndecided && !options.allow_undecided ? kExitUndecided : 0;
}

void add_regression_gate(Presenters& presenters) { presenters.add<RegressionGate>(); }

}  // namespace sweepd
