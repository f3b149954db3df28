#include "daemon/compare/cli.hpp"

#include "base/error.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "daemon/analysis/comparison_text.hpp"
#include "daemon/compare/feature.hpp"
#include "daemon/compare/gate_cli.hpp"
#include "daemon/compare/messages.hpp"
#include "daemon/compare/ranking_text.hpp"

namespace sweepd {
namespace {

int rank_along(const CompareCommand& given, Session& session) {
  if (!given.other.text.empty() || given.request.baseline || given.gate.fail_on_regression)
    fail(Fault::kInput,
         "--along ranks within one run, against the best; leave out a second run, --baseline and "
         "--fail-on-regression");
  const Encoded<RankingsView> answer = session.client().call_encoded(AskRankings{
      given.request.run, given.along.value_or(""), given.request.min_effect, given.request.metric});
  if (session.json) {
    print_json(answer.json);
  } else if (given.markdown) {
    print(describe_rankings(answer.decoded(), given.all, true));
  } else {
    print_summary(describe_rankings(answer.decoded(), given.all, false));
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
    print(gate_markdown(comparison.gate) + comparison_markdown(comparison, given.all));
  } else {
    print_summary(gate_line(comparison.gate, own_screen()) + "\n" + comparison_table(comparison, given.all) +
                  join(sentences_of_steps(comparison.next_steps), "\n"));
  }
  return exit_status_of(comparison.gate, given.gate);
}

}  // namespace

CompareCommand& add_compare_command(CommandLine& line) {
  auto [options, given] =
      line.add({"compare", "Say what changed between a run's configs, or from one run to another",
                "compare 6 7 --markdown"},
               command_compare);
  options.run(given.request.run)
      .value("OTHER", "", given.other.text, "A run to compare with the first")
      .value("--baseline", "CONFIG", given.request.baseline,
             "The config, of the first run, to compare the others with")
      .value("--along", "KEY", given.along,
             "Rank the values of 'config', or of matrix keys or settings, as a,b")
      .value("--min-effect", "PERCENT", given.request.min_effect, kMinEffectHelp)
      .repeated("--metric", "NAME", given.request.metric, kMetricHelp)
      .flag("--markdown", given.markdown, "As Markdown")
      .flag("--all", given.all, "Every row, and all that was left out");
  add_gate_options(options, given.gate, given.request.max_loss);
  given.options = options;
  return given;
}

}  // namespace sweepd
