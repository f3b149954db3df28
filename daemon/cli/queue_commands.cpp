#include "base/shell.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "daemon/cli/ci_report.hpp"
#include "daemon/cli/commands.hpp"
#include "daemon/cli/comparison_text.hpp"
#include "daemon/cli/follow.hpp"
#include "daemon/cli/output.hpp"
#include "daemon/cli/run_table.hpp"
#include "daemon/cli/uploading.hpp"

namespace sweepd {
namespace {

Json call_as_submitter(Client& client, const std::string& command, Json fields) {
  Json answer = client.call(command, client.with_submitter(std::move(fields)));
  tell_warnings(answer.value("notices", Json::array()));
  return answer;
}

Json send_sweep(Client& client, const std::string& command, const Arguments& arguments) {
  Json fields{{"sweep", arguments.path},
              {"set", arguments.settings},
              {"var", arguments.vars},
              {"only", arguments.only},
              {"label", arguments.label},
              {"key", arguments.key},
              {"matrix", arguments.matrix},
              {"upload", arguments.upload},
              {"group", arguments.group},
              {"cancel_in_progress", arguments.cancel_in_progress},
              {"fail_on_regression", arguments.fail_on_regression}};
  if (!arguments.packages.empty())
    fields.update({{"run", arguments.packages[0]},
                   {"base", arguments.packages[1]},
                   {"config", arguments.packages[2]},
                   {"tests", arguments.tests},
                   {"threshold", arguments.threshold}});
  const std::string github_run = value_or(own_variables(), "GITHUB_RUN_ID");
  if (!arguments.label && !github_run.empty()) fields["label"] = "gh" + github_run;
  return call_as_submitter(client, command, std::move(fields));
}

std::string describe_plan(const Json& plan) {
  Table configs({"CONFIG", "BACK END", "ASKS FOR"});
  for (const Json& config : plan.at("configs")) {
    const std::string name = shown(config.at("name"));
    configs.add({name + (plan.at("baseline") == name ? " (baseline)" : ""), shown(config.at("backend")),
                 one_line(join_some(config.at("requirements"), 4), 100)});
  }
  Table jobs({"JOB", "CELLS", "TIMEOUT", "RUNS"});
  for (const Json& job : plan.at("jobs")) {
    jobs.add({shown(job.at("name")), shown(job.at("cells")),
              job.at("timeout").is_null() ? "" : format_duration(job.at("timeout")),
              one_line(shown(job.at("run")), 100)});
  }
  std::string rounds = plan.at("repeat") == 1
                           ? ""
                           : formatted(" in {} {} rounds", shown(plan.at("repeat")), shown(plan.at("order")));
  if (plan.at("repeat_max") != plan.at("repeat"))
    rounds += formatted(", then up to round {} until the verdicts are settled", shown(plan.at("repeat_max")));
  return formatted("{} is valid: {}{}, within {}.\n\n{}\n{}", one_line(shown(plan.at("sweep"))),
                   count_of(plan.at("tasks").size(), "task"), rounds, format_duration(plan.at("timeout")),
                   configs.text(), jobs.text());
}

std::string describe_queued(const Json& run) {
  return formatted(
      "Run {} ({}, {}): {}, with {} to go.", shown(run.at("id")), shown(run.at("sweep")),
      shown(run.at("label")), shown(run.at("state")),
      count_of(run.at("tasks_total").get<std::size_t>() - run.at("tasks_done").get<std::size_t>(), "task"));
}

int print_answer(const Arguments& arguments, const Json& answer, const std::string& sentence) {
  arguments.json ? print_json(answer) : print(one_line(sentence, 4000) + "\n");
  return 0;
}

/// Null where nobody would look at it.
Json comparison_of(Client& client, const Arguments& arguments, const Json& run) {
  if (run.contains("bisection")) return nullptr;
  const bool has_rounds = !run.at("tasks").empty() && run.at("tasks").back().at("round") != 1;
  const bool is_shown =
      has_rounds && run.at("configs").size() > 1 && (!arguments.json || is_in_github_actions());
  if (run.at("state") == "cancelled" || (!is_shown && run.at("fail_on_regression") == false)) return nullptr;
  return client.call("compare", {{"run", run.at("id")}});
}

int follow_to_end(Client& client, const Arguments& arguments, const Following& following) {
  const auto id = follow_run(client, following);
  if (!id) {
    if (arguments.json) print_json({{"id", following.run}, {"error", "interrupted"}});
    return kExitCancelled;
  }
  Json run = client.call("status", {{"run", *id}});
  if (!are_all_delivered(run.at("uploads")) && !was_interrupted()) {
    await_uploads(client, *id);
    run = client.call("status", {{"run", *id}});
  }
  if (arguments.fail_on_regression) run["fail_on_regression"] = true;
  const Json comparison = comparison_of(client, arguments, run);
  const Json result = run.value(Json::json_pointer("/bisection/result"), Json());
  if (following.wants_bisection && !result.is_null()) {
    print(arguments.json ? shown(result) + "\n" : describe_run(client, run));
  } else {
    arguments.json ? print_json(run) : print(describe_run(client, run));
  }
  if (!result.is_null()) signal_bisection(parse_json(shown(result)));
  if (!comparison.is_null()) {
    const std::string sentence =
        formatted("{} 'sweepctl compare {}' has the verdicts.", summarise_comparison(comparison), *id);
    arguments.json ? tell(sentence) : print(sentence + "\n");
  }
  if (!comparison.is_null() && run.at("fail_on_regression") == true) tell_gate_warning(comparison);
  report_to_github(run, comparison, !arguments.json);
  if (run.at("state") == "cancelled") return kExitCancelled;
  if (run.at("state") != "succeeded" || !are_all_delivered(run.at("uploads"))) return 1;
  return run.at("fail_on_regression") == true && !comparison.is_null() && has_regression(comparison)
             ? kExitRegression
             : 0;
}

}  // namespace

int command_check(const Arguments& arguments) {
  Client client(arguments.socket);
  const Json plan = send_sweep(client, "check", arguments);
  tell_warnings(plan.at("warnings"));
  arguments.json ? print_json(plan) : print(describe_plan(plan));
  return 0;
}

int command_submit(const Arguments& arguments) {
  Client client(arguments.socket);
  const Json run = send_sweep(client, "submit", arguments);
  tell_warnings(run.at("warnings"));
  write_step_outputs(run);
  return print_answer(
      arguments, run,
      formatted("{} 'sweepctl wait {}' follows it.", describe_queued(run), shown(run.at("id"))));
}

int command_run(const Arguments& arguments) {
  Client client(arguments.socket);
  catch_interrupts();  // First, so that an early interrupt cannot leave a run behind.
  const Json run = send_sweep(client, "submit", arguments);
  tell(describe_queued(run));
  return follow_to_end(client, arguments, {run.at("id"), true, arguments.key.empty()});
}

int command_bisect(const Arguments& arguments) {
  const bool is_of_packages = !arguments.packages.empty();
  if (arguments.path.empty() != is_of_packages)
    fail(Fault::kInput, "name a folder with a config.yaml, or else give --packages RUN BASE CONFIG");
  if (!is_of_packages && (!arguments.tests.empty() || arguments.threshold))
    fail(Fault::kInput, "--test and --threshold are for --packages; for commits, put them in config.yaml");
  if (is_of_packages && !(arguments.settings.empty() && arguments.vars.empty() && arguments.only.empty() &&
                          arguments.matrix.empty()))
    fail(Fault::kInput,
         "--packages uses the run's own sweep, so it takes no --set, --var, --only or --matrix");
  Client client(arguments.socket);
  catch_interrupts();
  const Json run = send_sweep(client, is_of_packages ? "bisect-packages" : "bisect", arguments);
  tell(formatted("Run {} ({}, {}): {}.", shown(run.at("id")), shown(run.at("sweep")), shown(run.at("label")),
                 shown(run.at("state"))));
  return follow_to_end(client, arguments, {run.at("id"), true, arguments.key.empty(), true});
}

int command_wait(const Arguments& arguments) {
  Client client(arguments.socket);
  catch_interrupts();
  return follow_to_end(client, arguments, {arguments.run});
}

int command_cancel(const Arguments& arguments) {
  const Json run = Client(arguments.socket).call("cancel", {{"run", arguments.run}});
  const std::string id = shown(run.at("id"));
  return print_answer(
      arguments, run,
      run.at("state") == "running"
          ? formatted("Cancelling run {0}; 'sweepctl wait {0}' returns after its teardown.", id)
      : run.at("state") == "cancelled" ? formatted("Run {} is cancelled.", id)
                                       : formatted("Run {} had already {}.", id, shown(run.at("state"))));
}

int command_retry(const Arguments& arguments) {
  Client client(arguments.socket);
  const Json run = call_as_submitter(client, "retry", {{"run", arguments.run}});
  const std::string id = shown(run.at("id"));
  return print_answer(arguments, run,
                      run.at("ended_at").is_null()
                          ? formatted("{} 'sweepctl wait {}' follows it.", describe_queued(run), id)
                          : formatted("Every task of run {} succeeded; there is nothing to retry.", id));
}

int command_pause(const Arguments& arguments) {
  return print_answer(arguments, Client(arguments.socket).call("pause"),
                      "Paused: nothing starts after the current task. 'sweepctl resume' goes on.");
}

int command_resume(const Arguments& arguments) {
  Client client(arguments.socket);
  return print_answer(arguments, client.call("resume", client.with_host_file(Json::object())), "Resumed.");
}

}  // namespace sweepd
