#include "daemon/compare/cli.hpp"
#include "base/error.hpp"
#include "base/shell.hpp"
#include "base/text.hpp"
#include "daemon/analysis/messages.hpp"
#include "daemon/api/messages.hpp"
#include "daemon/api/views.hpp"
#include "daemon/bisect/bisection_folder.hpp"
#include "daemon/bisect/bisection_text.hpp"
#include "daemon/bisect/feature.hpp"
#include "daemon/bisect/messages.hpp"
#include "daemon/cli/command_line.hpp"
#include "daemon/cli/output.hpp"
#include "daemon/protocol/client.hpp"
#include "daemon/protocol/message.hpp"
#include "daemon/protocol/wire.hpp"
#include "daemon/run_cli/follow.hpp"
#include "daemon/run_cli/presenter.hpp"
#include "daemon/run_cli/run_table.hpp"
#include "daemon/run_cli/submitting.hpp"

namespace sweepd {
namespace {

/// A line of a bisection's report, for a terminal. It undoes markdown_text(), and quotes code as messages do.
std::string plain_text(const std::string& markdown) {
  std::string text;
  for (std::size_t at = markdown.starts_with("### ") ? 4 : 0; at < markdown.size(); ++at) {
    if (markdown[at] == '\\' && at + 1 < markdown.size()) {
      text += markdown[++at];
    } else {
      text += markdown[at] == '`' ? '\'' : markdown[at];
    }
  }
  for (const auto& [entity, sign] : {std::pair{"&lt;", "<"}, {"&gt;", ">"}, {"&#8203;", ""}, {"&amp;", "&"}})
    text = replace_all(text, entity, sign);
  return text;
}

std::string plain_report(const std::string& markdown) {
  std::string text;
  for (const std::string& line : split(markdown, '\n')) {
    if (!line.starts_with("## ") && !(line.empty() && text.empty())) text += plain_text(line) + "\n";
  }
  return text;
}

class BisectionAccount : public Presenter {
 public:
  void present(const RunView& run, Presentation& shown) override {
    const auto state = run.sections.get<BisectionSection>().bisection;
    if (!state) return;
    shown.in_place_of_table =
        state->report ? plain_report(*state->report) : state->progress.value_or("") + "\n";
    if (state->result)
      shown.headline = one_line(bisection_answer(parse_json(*state->result).get<BisectionResult>()), 1000);
    if (!contains(state->report.value_or(""), "`sweepctl explain "))
      shown.next_steps = {formatted("'sweepctl report {} -o report.html' draws what was measured.", run.id)};
    shown.in_place_of_markdown = state->report.value_or("");
  }

  void conclude(Session& session, RunView& run, Presentation& shown) override {
    const auto state = run.sections.get<BisectionSection>().bisection;
    if (!state || !state->result) return;
    if (session.command == BisectCommits::kName) shown.in_place_of_json = state->result;
    // TorchBench's variable for later steps. The quotes are upstream's, and become part of the value.
    if (const auto result = parse_json(*state->result).get<BisectionResult>();
        result.outcome == SearchOutcome::kFound)
      append_to_step_file("GITHUB_ENV", formatted("TORCHBENCH_PERF_BISECTION_NONEMPTY_SIGNAL='{}'\n",
                                                  one_line(result.end_version)));
  }
};

struct BisectOptions {
  BisectCommits request;
  Strings packages;
  Strings commits;
  Strings tests;
  Text threshold;
  bool answers = false;
};

int command_bisect(BisectOptions& given, Session& session, const Presenters& presenters) {
  const BisectCommits& request = given.request;
  const Strings& pair = given.packages.empty() ? given.commits : given.packages;
  if (request.sweep.empty() == pair.empty() || (!given.packages.empty() && !given.commits.empty()))
    fail(Fault::kInput,
         "name a folder with a config.yaml, or else give --packages RUN BASE CONFIG or --commits RUN BASE "
         "CONFIG");
  if (given.answers && (pair.empty() || !given.tests.empty() || given.threshold))
    fail(Fault::kInput,
         "--answers follows all that differ, with --commits or --packages, and takes no --test or "
         "--threshold");
  if (pair.empty() && (!given.tests.empty() || given.threshold))
    fail(Fault::kInput,
         "--test and --threshold are for --packages and --commits; for a folder, put them in config.yaml");
  if (!pair.empty() &&
      !(request.set.empty() && request.var.empty() && request.only.empty() && request.matrix.empty()))
    fail(Fault::kInput, "{} uses the run's own sweep, so it takes no --set, --var, --only or --matrix",
         given.packages.empty() ? "--commits" : "--packages");
  catch_interrupts();
  BisectBetweenConfigs between;
  BisectPackages& of_packages = between;
  if (!pair.empty())
    of_packages = {request, {pair[0]}, pair[1], pair[2], given.tests, given.threshold, given.answers};
  Client& client = session.client();
  const RunView run = pair.empty()            ? ask_for_run(client, request, presenters)
                      : given.commits.empty() ? ask_for_run(client, of_packages, presenters)
                                              : ask_for_run(client, between, presenters);
  tell(describe_state(run) + ".");
  return follow_to_end(session, {run_name(run.id), true, request.key.empty()}, presenters);
}

}  // namespace

void add_bisect_presenter(Presenters& presenters) { presenters.add<BisectionAccount>(); }

void add_bisect_commands(CommandLine& line, Presenters& presenters, CompareCommand& compare) {
  auto [options, given] = line.add({"bisect", "Find the commit, or the packages, behind a change",
                                    "bisect slowdown\n  sweepctl bisect --packages last torch-2.3 torch-2.4"},
                                   command_bisect, presenters);
  options.value("DIR", "", given.request.sweep, "A folder, or a name under the host's sweep_root");
  add_sweep_options(options, given.request, presenters, Asking::kSearch);
  options
      .words("--packages", "RUN BASE CONFIG", 3, given.packages,
             "In place of DIR: search the package changes between two configs of a run")
      .words("--commits", "RUN BASE CONFIG", 3, given.commits, "Or the commits between them")
      .flag("--answers", given.answers, "With either: find where the answers changed, and not the speed")
      .repeated("--test", "NAME", given.tests,
                "With either: a benchmark to follow; default all that changed. Repeatable")
      .value("--threshold", "PERCENT", given.threshold,
             "With either: the least change that counts; default half of each one's change");

  const auto folder = std::make_shared<std::string>();
  compare.options.value().value(
      "--write-bisection", "DIR", *folder,
      "If something regressed between two runs, write a folder for 'sweepctl bisect'");
  compare.follow_ups.emplace_back([folder](Client& client, const ComparisonView& comparison) {
    if (folder->empty()) return;
    tell(write_bisection_folder(*folder, comparison, client.call(ShowRun{run_name(comparison.run)}))
             ? formatted("'sweepctl bisect {}' finds the commit.", shell_quote(*folder))
             : "Nothing regressed, so no bisection was written.");
  });
}

}  // namespace sweepd
