#include <CLI/CLI.hpp>

#include "base/text.hpp"
#include "daemon/cli/commands.hpp"
#include "daemon/cli/output.hpp"

namespace sweepd {
namespace {

class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version", "sweepctl " SWEEPD_VERSION);
    app_.footer(
        "Example:\n  sweepctl init demo && sweepctl run demo\n\n'sweepctl COMMAND --help' explains a "
        "command.");
    app_.require_subcommand(0, 1);
    add_common_options(app_);
    add_queue_commands();
    add_read_commands();
    add_analysis_commands();
    add_score_command();
    add_report_commands();
    add_host_commands();
  }

  void pass_through(Strings command) { arguments_.command = std::move(command); }

  int run(const Strings& words) {
    try {
      app_.parse(Strings(words.rbegin(), words.rend()));
    } catch (const CLI::Success& request) {
      return app_.exit(request);
    } catch (const CLI::ParseError& error) {
      refuse(error.what());
    }
    if (action_ == nullptr) refuse("a command is needed");
    return action_(arguments_);
  }

 private:
  using Action = int (*)(const Arguments&);

  [[noreturn]] void refuse(const std::string& problem) const {
    const CLI::App* deepest = &app_;
    std::string name = "sweepctl";
    while (!deepest->get_subcommands().empty())
      name += " " + (deepest = deepest->get_subcommands().front())->get_name();
    Strings commands;
    for (const CLI::App* command : deepest->get_subcommands({})) commands.push_back(command->get_name());
    const Strings unknown = deepest->remaining();
    if (!commands.empty() && !unknown.empty() && !unknown.front().starts_with('-')) {
      fail(Fault::kInput, "unknown command '{}'; {}", unknown.front(), suggest(unknown.front(), commands));
    }
    fail(Fault::kInput, "{}; see '{} --help'", problem, name);
  }

  void add_common_options(CLI::App& command) {
    command
        .add_option("--socket", arguments_.socket,
                    "The daemon's socket; default $SWEEPD_SOCKET, the system's, or a private daemon")
        ->type_name("PATH");
    command.add_flag("--json", arguments_.json, "Print one JSON value, and nothing else, on stdout");
  }

  CLI::App& add(CLI::App& parent, const char* name, Action action, const char* summary,
                const std::string& example) {
    CLI::App& command = *parent.add_subcommand(name, summary);
    command.footer("Example:\n  sweepctl " + example);
    command.callback([this, action] { action_ = action; });
    add_common_options(command);
    return command;
  }

  CLI::App& add_run_command(CLI::App& parent, const char* name, Action action, const char* summary,
                            const std::string& example) {
    CLI::App& command = add(parent, name, action, summary, example);
    command.add_option("RUN", arguments_.run, "A run's id, or 'last'")->required()->type_name("");
    return command;
  }

  void add_regression_flag(CLI::App& command) {
    command.add_flag("--fail-on-regression", arguments_.fail_on_regression,
                     "Exit 3 if a benchmark regressed or is missing");
  }

  template <typename T>
  static void add_value(CLI::App& command, const char* flag, const char* kind, T& value, const char* help) {
    command.add_option(flag, value, help)->type_name(kind);
  }

  CLI::App& add_sweep_command(const char* name, Action action, const char* summary,
                              const std::string& example) {
    CLI::App& command = add(app_, name, action, summary, example);
    const bool is_bisection = action == command_bisect;
    command
        .add_option(is_bisection ? "DIR" : "SWEEP", arguments_.path,
                    "A folder, or a name under the host's sweep_root")
        ->required(!is_bisection)
        ->type_name("");
    const auto repeatable = [&](const char* flag, Strings& values, const char* kind, const char* help) {
      // Not CLI11's own lists, which would take "[a,b]" apart.
      command
          .add_option_function<std::string>(
              flag, [&values](const std::string& value) { values.push_back(value); }, help)
          ->trigger_on_parse()
          ->type_name(kind);
    };
    repeatable("--set", arguments_.settings, "KEY=VALUE",
               "Override a key of sweep.yaml, dotted: env.python=3.12. Repeatable");
    repeatable("--var", arguments_.vars, "NAME=VALUE", "Set a variable for the sweep's commands. Repeatable");
    repeatable("--only", arguments_.only, "CONFIG", "Run just this config. Repeatable");
    command
        .add_option("--label", arguments_.label,
                    "The folder in results/; default gh<GITHUB_RUN_ID>, else run<id>")
        ->type_name("NAME");
    add_value(command, "--matrix", "JSON", arguments_.matrix,
              R"(A test matrix for every job, {"include": [...]}, or a file that holds one)");
    command.add_flag("--upload", arguments_.upload, "When the run ends, upload it to the sweep's targets");
    add_value(command, "--group", "NAME", arguments_.group, "Cancels the run of this group that is waiting");
    command.add_flag("--cancel-in-progress", arguments_.cancel_in_progress, "And the one that is running");
    command
        .add_option("--key", arguments_.key,
                    "The same key again gives the same run, and an interrupt does not cancel it")
        ->type_name("KEY");
    if (!is_bisection) add_regression_flag(command);
    return command;
  }

  void add_queue_commands() {
    add(app_, "init", command_init, "Write a starter sweep", "init nightly")
        .add_option("DIR", arguments_.path, "The folder to fill")
        ->required()
        ->type_name("");
    add_sweep_command("check", command_check, "Validate a sweep and print its plan, running nothing",
                      "check nightly --set repeat=5");
    add_sweep_command("run", command_run, "Queue a sweep and follow it to its end; Ctrl-C cancels it",
                      "run nightly --only torch-2.4 --var MODE=fast");
    add_sweep_command("submit", command_submit, "Queue a sweep and return", "submit nightly --label weekend");
    CLI::App& bisect =
        add_sweep_command("bisect", command_bisect, "Find the commit, or the packages, behind a change",
                          "bisect slowdown\n  sweepctl bisect --packages last torch-2.3 torch-2.4");
    bisect
        .add_option("--packages", arguments_.packages,
                    "In place of DIR: search the package changes between two configs of a run")
        ->expected(3)
        ->type_name("RUN BASE CONFIG");
    bisect
        .add_option("--test", arguments_.tests,
                    "With --packages: a test to follow; default the one that regressed most. Repeatable")
        ->type_name("NAME")
        ->allow_extra_args(false);
    add_value(bisect, "--threshold", "PERCENT", arguments_.threshold,
              "With --packages: the least change that counts; default half of that regression");
    add_regression_flag(add_run_command(app_, "wait", command_wait,
                                        "Follow a run to its end, and exit by its state", "wait last"));
    add_run_command(app_, "cancel", command_cancel, "Stop a run; its teardown hooks still run", "cancel 7");
    add_run_command(app_, "retry", command_retry, "Queue again the tasks of a run that did not succeed",
                    "retry 7 && sweepctl wait 7");
    CLI::App& upload = add_run_command(app_, "upload", command_upload,
                                       "Deliver a run to upload targets, and wait; nothing goes twice",
                                       "upload last --to dashboard --dry-run");
    upload.add_option("--to", arguments_.to, "A target of the host file; default the sweep's. Repeatable")
        ->type_name("TARGET")
        ->allow_extra_args(false);
    upload.add_flag("--dry-run", arguments_.dry_run, "Only say what would go where; it needs no credentials");
    add(app_, "pause", command_pause, "Hold the queue after the current task", "pause");
    add(app_, "resume", command_resume, "Let a paused queue go on", "resume");
  }

  void add_read_commands() {
    add(app_, "status", command_status, "Show the queue, or one run", "status last")
        .add_option("RUN", arguments_.run, "A run's id, or 'last'")
        ->type_name("");
    CLI::App& list = add(app_, "list", command_list, "List runs, newest first", "list --limit 5");
    list.add_option("-n,--limit", arguments_.limit, "At most this many; default 20, or all with --json")
        ->type_name("N");
    list.add_flag("--all", arguments_.all, "Every run");
    CLI::App& logs =
        add_run_command(app_, "logs", command_logs, "Print the output of a run's hooks, installers and jobs",
                        "logs last -f --config torch-2.4");
    logs.add_flag("-f,--follow", arguments_.follow, "Go on until the run ends");
    logs.add_option("--config", arguments_.config, "Only this config's")->type_name("NAME");
    logs.add_option("--job", arguments_.job, "Only this job's")->type_name("NAME");
    CLI::App& results = add_run_command(app_, "results", command_results, "Print a run's measurements",
                                        "results last --csv > results.csv");
    results.add_flag("--v3", arguments_.v3, "As PyTorch v3 records, one a line");
    results.add_flag("--csv", arguments_.csv, "As CSV, with every metric");
    results.add_flag("--all", arguments_.all,
                     "Every metric in the table, not just each benchmark's main one");
    results.add_flag("--all-attempts", arguments_.all_attempts,
                     "Also from attempts that were run again, such as disturbed ones");
    add_run_command(app_, "monitor", command_monitor, "Show what the machine did during each attempt",
                    "monitor last");
    add_run_command(app_, "host", command_host, "Show a run's host fingerprint, or how two runs' differ",
                    "host 6 7")
        .add_option("OTHER", arguments_.second_run, "A second run")
        ->type_name("");
  }

  void add_analysis_commands() {
    constexpr const char* kMinEffectHelp = "The smallest change that matters; default the sweep's, or 1%";
    CLI::App& import = add(app_, "import", command_import,
                           "Store outside result files as a finished run; each file is one launch",
                           "import --sweep nightly results/ artifacts.zip");
    import.add_option("FILE", arguments_.paths, "Files, folders and zip archives")->type_name("");
    add_value(import, "--github-run", "ID", arguments_.github_run,
              "In place of files: the artifacts of this GitHub Actions run");
    add_value(import, "--attempt", "N", arguments_.attempt, "Its attempt; default 1");
    add_value(import, "--repo", "OWNER/NAME", arguments_.repo, "Its repository; default $GITHUB_REPOSITORY");
    add_value(import, "--sweep", "NAME", arguments_.sweep,
              "The sweep of yours, by name or folder, whose history the run joins; default 'imported'");
    add_value(import, "--config", "NAME", arguments_.config, "Default 'default'");
    add_value(import, "--job", "NAME", arguments_.job,
              "Default 'imported'. To compare with a sweep's run, give its job's");
    add_value(import, "--unit", "UNIT", arguments_.unit, "Of every value, whatever the files say");
    add_value(import, "--better", "lower|higher", arguments_.better,
              "For every value, whatever the files say");
    add_value(import, "--label", "NAME", arguments_.label, "Default run<id>");
    add_value(import, "--key", "KEY", arguments_.key,
              "The same key again imports nothing, and gives the same run");

    CLI::App& compare = add_run_command(
        app_, "compare", command_compare,
        "Say what changed between a run's configs, or from one run to another", "compare 6 7 --markdown");
    add_value(compare, "OTHER", "", arguments_.second_run, "A run to compare with the first");
    add_value(compare, "--baseline", "CONFIG", arguments_.baseline,
              "The config, of the first run, to compare the others with");
    add_value(compare, "--min-effect", "PERCENT", arguments_.min_effect, kMinEffectHelp);
    add_value(compare, "--write-bisection", "DIR", arguments_.path,
              "If something regressed between two runs, write a folder for 'sweepctl bisect'");
    compare.add_flag("--markdown", arguments_.markdown, "As Markdown");
    compare.add_flag("--all", arguments_.all, "Every row, however many are unchanged or inconclusive");
    add_regression_flag(compare);

    CLI::App& history = add(app_, "history", command_history,
                            "Show each benchmark over a sweep's past runs, and where it changed",
                            "history nightly --benchmark resnet");
    history.add_option("SWEEP", arguments_.path, "Its folder, or its name")->required()->type_name("");
    add_value(history, "-n,--limit", "N", arguments_.limit, "The latest runs; default 100");
    add_value(history, "--user", "NAME", arguments_.user,
              "Whose sweep, where several people have one of that name");
    add_value(history, "--config", "NAME", arguments_.config, "Only this config");
    add_value(history, "--benchmark", "TEXT", arguments_.benchmark,
              "Only benchmarks with this in their name");
    add_value(history, "--min-effect", "PERCENT", arguments_.min_effect, kMinEffectHelp);
  }

  void add_score_command() {
    ScoreArguments& given = arguments_.score;
    CLI::App& score =
        add(app_, "score", command_score, "Score a run; or, with TorchBench's or ExecuTorch's flags, files",
            "score last\n  sweepctl score --score_version v1 --benchmark_data_file result.json");
    add_value(score, "RUN", "", arguments_.run, "A run's id, or 'last'");
    add_value(score, "--method", "NAME", given.method,
              "geomean, torchbench-v1, torchbench-v2 or pass-rate; default the sweep's, or geomean");
    add_value(score, "--reference", "FILE", given.reference,
              "TorchBench's reference times; default the checkout's, in this folder");
    add_value(score, "--models", "FILE", given.models,
              "A table of model, category and domain; default from the checkout");
    add_value(score, "--score_version", "v1|v2", given.version, "TorchBench's score; default v1");
    add_value(score, "--benchmark_data_file", "FILE", given.file, "Score this result of pytest-benchmark");
    add_value(score, "--benchmark_data_dir", "DIR", given.folder, "Score each result in this folder");
    score.add_flag("--relative", given.relative, "The first file is the reference");
    score.add_flag("--output-norm-only", given.norm_only, "Print the first file as a reference");
    add_value(score, "--output-json,--output-v3", "FILE", given.output,
              "Also write the scores, or the pass rate's v3 records, here");
    add_value(score, "--report-json", "FILE", given.report,
              "The pass rate of this pytest-json-report or JUnit file");
    for (const char* label :
         {"suite", "flow", "git_sha", "workflow_run_id", "workflow_run_url", "runner_name"})
      add_value(score, ("--" + replace_all(label, "_", "-")).c_str(), "TEXT", given.labels[label],
                "For the pass rate's records");
  }

  void add_report_commands() {
    CLI::App& report = add_run_command(app_, "report", command_report,
                                       "Write a run's report, as one HTML file or as Markdown",
                                       "report last -o report.html");
    add_value(report, "OTHER", "", arguments_.second_run, "A run to report on, compared with the first");
    report.add_option("-o,--output", arguments_.path, "Markdown if the name ends in .md")
        ->required()
        ->type_name("FILE");
    CLI::App& dashboard =
        add(app_, "dashboard", command_dashboard, "Serve the queue, logs and reports to a browser, read-only",
            "dashboard --listen 127.0.0.1:8765");
    add_value(dashboard, "--listen", "ADDRESS:PORT", arguments_.listen,
              "Default 127.0.0.1:8765; port 0 picks a free one");
    dashboard
        .add_option("--allow-host", arguments_.hosts, "Another name that it may be reached by. Repeatable")
        ->type_name("NAME")
        ->allow_extra_args(false);
    add_value(add(app_, "metrics", command_metrics, "Print Prometheus metrics",
                  "metrics -o /var/lib/prometheus/node-exporter/sweepd.prom"),
              "-o,--output", "FILE", arguments_.path, "Replace this file, all at once");
  }

  void add_host_commands() {
    add(app_, "doctor", command_doctor, "Check that this host is fit for benchmarks, and say how to mend it",
        "doctor");
    CLI::App& env = *app_.add_subcommand("env", "Look at cached environments");
    env.footer("Example:\n  sweepctl env list");
    add_common_options(env);
    add(env, "list", command_env_list, "List them, with size and last use", "env list");
    CLI::App& shell = add_run_command(env, "shell", command_env_shell, "Open the environment that a run used",
                                      "env shell last torch-2.4 -- python -m pip list");
    shell.add_option("CONFIG", arguments_.config, "One of the run's configs")->required()->type_name("");
    CLI::App& gc = add(app_, "gc", command_gc, "Remove the logs and outputs of old runs; measurements stay",
                       "gc --older-than 14d --keep-last 5");
    gc.add_option("--older-than", arguments_.older_than,
                  "Only runs that ended this long ago; default 30d, or the host file's")
        ->type_name("DURATION");
    gc.add_option("--keep-last", arguments_.keep_last,
                  "Spare this many of the newest; default 10, or the host file's")
        ->type_name("N");
    gc.add_flag("--measurements", arguments_.measurements, "Delete those runs' measurements too");
    gc.add_flag("--cache", arguments_.cache, "Empty the environment cache too");
    gc.add_flag("--dry-run", arguments_.dry_run, "Only say which runs");
    add(app_, "backup", command_backup, "Copy the live database, consistently",
        "backup /srv/backups/sweepd.db")
        .add_option("FILE", arguments_.path, "A file that does not exist yet")
        ->required()
        ->type_name("");
  }

  CLI::App app_{"Controls sweepd, which runs benchmark sweeps on this host.", "sweepctl"};
  Action action_ = nullptr;
  Arguments arguments_;
};

int run_sweepctl(Strings words) {
  CommandLine command_line;
  // What follows `env shell ... --` is another program's, and passes through untouched.
  const auto dashes = std::find(words.begin(), words.end(), "--");
  if (dashes != words.end() && std::find(words.begin(), dashes, "shell") != dashes) {
    command_line.pass_through({dashes + 1, words.end()});
    words.erase(dashes, words.end());
  }
  try {
    return command_line.run(words);
  } catch (const std::exception& error) {
    tell(formatted("sweepctl: {}", error.what()));
    if (is_listed(words, "--json")) print_json({{"error", error.what()}, {"fault", fault_of(error)}});
    return exit_status_for(fault_of(error));
  }
}

}  // namespace
}  // namespace sweepd

int main(int argc, char** argv) try {
  return sweepd::run_sweepctl({argv + 1, argv + argc});
} catch (const std::exception&) {
  return 1;  // The error itself could not be written.
}
