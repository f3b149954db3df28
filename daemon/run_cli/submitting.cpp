#include "daemon/run_cli/submitting.hpp"

#include "base/files.hpp"
#include "base/json.hpp"
#include "base/shell.hpp"
#include "base/text.hpp"
#include "daemon/run_cli/ci_report.hpp"
#include "daemon/run_cli/run_table.hpp"

namespace sweepd {

void add_sweep_options(CommandOptions& options, SubmitSweep& request, const Presenters& presenters,
                       Asking asking) {
  options
      .repeated("--set", "KEY=VALUE", request.set,
                "Override a key of sweep.yaml, dotted: env.python=3.12. Repeatable")
      .repeated("--var", "NAME=VALUE", request.var, "Set a variable for the sweep's commands. Repeatable")
      .repeated("--only", "CONFIG", request.only, "Run just this config. Repeatable")
      .value("--label", "NAME", request.label,
             "The folder in results/; default gh<GITHUB_RUN_ID>, else run<id>")
      .value("--matrix", "JSON", request.matrix,
             R"(A test matrix for every job, {"include": [...]}, or a file that holds one)")
      .value("--group", "NAME", request.group, "Cancels the run of this group that is waiting")
      .flag("--cancel-in-progress", request.cancel_in_progress, "And the one that is running")
      .value("--priority", "LEVEL", request.priority,
             "high, normal or low. A higher one takes the host between two rounds of a lower")
      .value("--key", "KEY", request.key,
             "The same key again gives the same run, and an interrupt does not cancel it");
  for (const auto& presenter : presenters) presenter->add_options(options, asking);
}

Json complete_request(NewRunRequest& request, const Presenters& presenters) {
  const std::string github_run = value_or(own_variables(), "GITHUB_RUN_ID");
  if (!request.label && !github_run.empty()) request.label = "gh" + github_run;
  Sections more;
  for (const auto& presenter : presenters) presenter->add_fields(more);
  return more.keys;
}

int follow_to_end(Session& session, const Following& following, const Presenters& presenters) {
  Client& client = session.client();
  const auto id = follow_run(client, following);
  if (!id) {
    const Json run = following.from_the_start ? Json(parse_integer(following.run.text)) : Json(following.run);
    if (session.json) print_json({{"id", run}, {"error", "interrupted"}});
    return kExitCancelled;
  }
  const auto latest_view = [&] {
    RunView view = client.call(ShowRun{run_name(*id)});
    for (const auto& presenter : presenters) presenter->amend(view);
    return view;
  };
  RunView run = latest_view();
  for (const auto& presenter : presenters) {
    if (!was_interrupted() && presenter->settle(client, run)) run = latest_view();
  }
  presenters.complete(client, run);
  Presentation shown = presenters.present(run);
  for (const auto& presenter : presenters) presenter->conclude(session, run, shown);

  tell_warnings(shown.warnings);
  if (!session.json) {
    print_summary(describe_run(client, run, shown));
  } else {
    if (shown.in_place_of_json) {
      print(*shown.in_place_of_json + "\n");
    } else {
      print_json(run);
    }
    for (const std::string& sentence : shown.closing_sentences) tell(sentence);
  }
  report_to_github(run, shown, !session.json);
  if (run.state == RunState::kCancelled) return kExitCancelled;
  return run.state == RunState::kSucceeded ? shown.exit_status : 1;
}

SweepName sweep_named(const Text& given) {
  if (!given) return {};
  Path folder = std::filesystem::weakly_canonical(std::filesystem::absolute(*given));
  if (!folder.has_filename()) folder = folder.parent_path();
  const bool is_name = !contains(*given, "/") && !is_one_of(*given, {".", ".."});
  if (is_name && !is_folder(folder)) return {given, true};
  const CiHome home = ci_home_of(folder, own_variables());
  return {folder.filename().string(), is_name, folder, home.repository, home.place};
}

}  // namespace sweepd
