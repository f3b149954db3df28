#include "daemon/issue_text.hpp"

#include "base/json.hpp"
#include "base/text.hpp"
#include "daemon/analysing.hpp"
#include "daemon/cli/comparison_text.hpp"

namespace sweepd {

Async<IssueText> issue_text_of(Daemon& daemon, RunId id) {
  const RunRow run = daemon.store.runs.get(id);
  if (const BisectionRow bisection = daemon.store.bisections.get(id); daemon.store.runs.spec(id).bisect) {
    const Json result = bisection.result.empty() ? Json::object() : parse_json(bisection.result);
    IssueText found{
        formatted("Bisection of {}: a change up to {}", run.sweep, result.value("end_version", "")),
        result.value("outcome", "") == "found" ? bisection.report : ""};
    co_return found;
  }
  const AnalysisRequest request{.run = id, .baseline_run = daemon.store.runs.predecessor(run)};
  const Json comparison = co_await analyse(daemon, Operation::kCompare, request);
  IssueText issue{"Performance regression in " + run.sweep};
  if (has_regression(comparison))
    issue.body = markdown_text(formatted("Run {} ({}) on {}{}.", id, run.label, daemon.hostname,
                                         run.state == RunState::kSucceeded ? "" : ", which is partial")) +
                 "\n\n" + comparison_markdown(comparison, false);
  co_return issue;
}

}  // namespace sweepd
