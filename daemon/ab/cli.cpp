#include "base/shell.hpp"
#include "base/text.hpp"
#include "daemon/ab/feature.hpp"
#include "daemon/ab/messages.hpp"
#include "daemon/analysis/comparison_text.hpp"
#include "daemon/run_cli/run_table.hpp"
#include "daemon/run_cli/submitting.hpp"
#include "results/measurement.hpp"
#include "sweeps/spec/purpose.hpp"

namespace sweepd {
namespace {

/// Says which side failed first and why, since the other is then skipped.
void explain_failure(const RunView& run, const AbSection::Refs& refs, Presentation& shown) {
  std::set<std::string> told;
  Strings logs;
  for (const TaskView& task : run.tasks) {
    if (is_one_of(name_of(task.state), {"succeeded", "skipped", "cancelled"}) ||
        !told.insert(task.config).second)
      continue;
    shown.closing_sentences.push_back(one_line(
        formatted("{} ({}) {}: {}", task.config, value_or(refs.sides, task.config),
                  task.state == TaskState::kEnvFailed ? "does not build" : "fails", task.reason.value_or("")),
        1000));
    logs.push_back(
        formatted("'sweepctl logs {} --config {}' has its output.", run.id, shell_word(task.config)));
  }
  if (!logs.empty()) shown.next_steps = logs;
  if (!told.empty() && !refs.edited.empty())
    shown.closing_sentences.push_back(sentence_of_edits(refs.edited));
}

class AbAccount : public Presenter {
 public:
  void conclude(Session& session, RunView& run, Presentation& shown) override {
    const auto refs = run.sections.get<AbSection>().ab;
    if (!refs || run.state == RunState::kCancelled) return;
    shown.has_own_ending = true;
    explain_failure(run, *refs, shown);
    if (session.json || run.count_tasks_in(TaskState::kSucceeded) < 2) return;
    const ComparisonView comparison = session.client().call(AskComparison{run_name(run.id)});
    const auto is_cost = [](const ComparisonRow& row) {
      return is_cost_of_job(row.job, row.benchmark, row.metric);
    };
    shown.verdicts = comparison_table(comparison, false);
    if (std::all_of(comparison.comparisons.begin(), comparison.comparisons.end(), is_cost))
      shown.verdicts +=
          "The command wrote no results that sweepd reads into $SWEEP_OUTPUT, so this compares its wall time "
          "and its memory.\n";
    shown.verdicts += "\n";
    // The verdicts have said both.
    shown.has_main_figure = false;
    shown.columns.clear();
    if (run.published) shown.below += "The report is " + one_line(*run.published, 4000) + "/report.html\n";
    if (run.state == RunState::kSucceeded && shown.closing_sentences.empty())
      shown.next_steps = sentences_of_steps(comparison.next_steps);
  }
};

void require_sense(const SubmitAb& request) {
  const AbOptions& ab = request.ab;
  if (ab.command.empty() == request.sweep.empty())
    fail(Fault::kInput,
         "give either a command after --, as in 'sweepctl ab main -- pytest benchmarks/', or --sweep SWEEP");
  if (!is_one_of(ab.env, {"", "auto", "none", "current"}))
    fail(Fault::kInput, "--env is auto, none or current");
  if (!request.only.empty() && request.sweep.empty())
    fail(Fault::kInput, "ab needs both its sides; --only is for choosing a config of --sweep");
  if (!ab.warmup.empty() && (!request.sweep.empty() || !parse_integer(ab.warmup)))
    fail(Fault::kInput,
         "--warmup is a number of launches of the command; a sweep's jobs have their own 'warmup'");
  if (!ab.save.empty() && !request.sweep.empty())
    fail(Fault::kInput,
         "--save is for a command; to that sweep, add 'configs: {{base: {{ref: REF}}, head: {{ref: "
         "WORKTREE}}}}'");
}

/// `A...B` and `A..B` name both sides, as in `git diff`.
void split_range(AbOptions& ab) {
  const std::size_t dots = ab.base.find("..");
  const bool is_fork = contains(ab.base, "...");
  if (dots != std::string::npos && ab.head.empty()) {
    ab.head = ab.base.substr(dots + (is_fork ? 3 : 2));
    ab.base.resize(dots + (is_fork ? 3 : 0));
  }
  if (ab.head.empty()) ab.head = kWorktree;
}

int command_ab(SubmitAb& request, Session& session, const Presenters& presenters) {
  request.ab.command = session.passed_through;
  require_sense(request);
  split_range(request.ab);
  catch_interrupts();
  const RunView run = ask_for_run(session.client(), request, presenters);
  if (!request.ab.save.empty()) tell(formatted("Saved the sweep in {}.", request.ab.save));
  tell(describe_state(run) + ".");
  return follow_to_end(session, {run_name(run.id), true, request.key.empty()}, presenters);
}

}  // namespace

void add_ab_presenter(Presenters& presenters) { presenters.add<AbAccount>(); }

void add_ab_command(CommandLine& line, Presenters& presenters) {
  auto [options, request] =
      line.add({"ab", "Say whether your change is slower: compare two versions of this git repository",
                "ab main -- pytest benchmarks/\n  sweepctl ab v1.2 main --build 'make -j' -- ./bench", true},
               command_ab, presenters);
  AbOptions& ab = request.ab;
  options.required("BASE", "", ab.base, "A branch, tag or commit; BASE... is the merge base")
      .value("HEAD", "", ab.head,
             "Another; default WORKTREE, your files as they are now. The command follows --")
      .words("REF", "", 0, ab.others, "Yet more. The sides after base are then named after their refs")
      .value("--build", "COMMAND", ab.build, "Run once at the top of each side's checkout")
      .value("--env", "auto|none|current", ab.env,
             "auto, the default: the repository's Python project, or else current, your active one")
      .repeated("--with", "PACKAGE", ab.with, "A further package on both sides. Repeatable")
      .repeated("--extra", "NAME", ab.extras, "An extra of the project. Repeatable")
      .repeated("--dep-group", "NAME", ab.groups, "One of its dependency groups. Repeatable")
      .repeated("--same", "PATH[@base]", ab.same,
                "All sides use the last one's copy of this file or folder, or base's. Repeatable")
      .value("--sweep", "SWEEP", request.sweep,
             "Jobs, hooks and tuning from this sweep, in place of a command")
      .value("--rounds", "N|MIN..MAX", ab.rounds, "Default 4..20")
      .value("--warmup", "N", ab.warmup,
             "Unmeasured launches first in each round, whose compile caches start empty")
      .value("--save", "DIR", ab.save, "Also write the equivalent sweep there");
  add_sweep_options(options, request, presenters, Asking::kAb);
}

}  // namespace sweepd
