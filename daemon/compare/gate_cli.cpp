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

  void present(const RunView& /*run*/, Presentation& shown) override {
    if (!comparison_) return;
    shown.headline = gate_line(comparison_->gate);
    shown.above += describe_goals(comparison_->goals(), false, false);
  }

  void conclude(Session& session, RunView& run, Presentation& shown) override {
    const auto options = run.sections.get<GateOptions>();
    if (!comparison_ || run.state == RunState::kCancelled) return;

    const GateView& gate = comparison_->gate;
    shown.step_outputs["gate"] = name_of(gate.state);
    const bool has_rounds = !run.tasks.empty() && run.tasks.back().round != 1;
    const bool has_verdicts = gate.state != GateState::kNoBaseline && !comparison_->counts.empty();
    if (has_verdicts && (options.fail_on_regression || (has_rounds && run.configs.size() > 1))) {
      show_verdicts(session, *comparison_, options, shown);
    } else {
      shown.markdown_end += describe_goals(comparison_->goals(), false, true);
    }

    const int status = exit_status_of(gate, options);
    if (status == 0) return;
    shown.fails_gate = true;
    shown.failures.push_back(gate_line(gate));
    if (session.json) shown.closing_sentences.push_back(gate_line(gate));
    if (shown.exit_status == 0) shown.exit_status = status;
  }

 private:
  static void show_verdicts(Session& session, const ComparisonSummary& comparison, const GateOptions& options,
                            Presentation& shown) {
    if (is_in_github_actions())
      shown.markdown_end +=
          comparison_markdown(session.client().call(AskComparison{run_name(comparison.run)}), false);
    if (shown.has_own_ending || (session.json && !options.fail_on_regression)) return;
    shown.closing_sentences.push_back(formatted("{} 'sweepctl compare {}' has the verdicts.",
                                                summarise_comparison(comparison), comparison.run));
    for (const MeanView& mean : comparison.summaries)
      shown.columns["GEOMETRIC MEAN"][mean.config] = shown_mean(mean);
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
