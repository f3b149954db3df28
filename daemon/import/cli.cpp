#include <fcntl.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "daemon/api/views.hpp"
#include "daemon/bundle/messages.hpp"
#include "daemon/cli/command_line.hpp"
#include "daemon/cli/output.hpp"
#include "daemon/import/feature.hpp"
#include "daemon/import/messages.hpp"
#include "daemon/protocol/message.hpp"
#include "daemon/protocol/operations.hpp"
#include "daemon/run_cli/ci_report.hpp"
#include "daemon/run_cli/presenter.hpp"
#include "daemon/run_cli/submitting.hpp"
#include "sweeps/spec/states.hpp"

namespace sweepd {
namespace {

struct ImportOptions {
  ImportFiles request;
  Text sweep;
};

bool is_bundle(const std::string& path) {
  const Fd file = std::filesystem::is_regular_file(path) ? try_open_file(path, O_RDONLY) : Fd();
  return file && read_up_to(file.get(), kBundleWord.size(), path) == kBundleWord;
}

int import_bundles(const ImportOptions& given, Session& session, const Presenters& presenters) {
  const ImportFiles& request = given.request;
  if (!std::ranges::all_of(request.paths, is_bundle) || (session.json && request.paths.size() > 1))
    fail(Fault::kInput, "a bundle is a run of its own; import it apart from the other files");
  if (given.sweep || request.config || request.job || request.unit || request.better || request.label ||
      !request.key.empty())
    fail(Fault::kInput,
         "a bundle is imported as it is; leave out --sweep, --config, --job, --unit, --better, --label and "
         "--key");
  for (const std::string& path : request.paths) {
    RunView run = session.client().call(ImportBundle{.file = path});
    if (session.json) presenters.complete(session.client(), run);
    tell_warnings(run.notices.value_or(Strings()));
    write_step_outputs(run);
    session.show(run, one_line(formatted("{0} is run {1}, of {2}; 'sweepctl compare {1}' has its verdicts.",
                                         path, run.id, run.sweep),
                               4000) +
                          "\n");
  }
  return 0;
}

int command_import(ImportOptions& given, Session& session, const Presenters& presenters) {
  if (given.request.paths.empty() != given.request.github_run.has_value())
    fail(Fault::kInput, "name the files to import, or else give --github-run");
  if (std::ranges::any_of(given.request.paths, is_bundle)) return import_bundles(given, session, presenters);
  RunView run = session.client().call(given.request, sweep_named(given.sweep));
  if (session.json) presenters.complete(session.client(), run);
  tell_warnings(run.notices.value_or(Strings()));
  tell_warnings(run.warnings);
  write_step_outputs(run);
  session.show(
      run, formatted("Imported {0} of {1} as run {2}; 'sweepctl results {2}' shows them.\n",
                     run.count_tasks_in(TaskState::kSucceeded), count_of(run.tasks.size(), "file"), run.id));
  return run.state == RunState::kSucceeded ? 0 : 1;
}

int command_read(ReadFiles& request, Session& session) {
  if (request.paths.empty()) fail(Fault::kInput, "name the result files to read, or their folder");
  request.json = session.json;
  become_worker(request);
}

}  // namespace

void add_import_commands(CommandLine& line, Presenters& presenters) {
  auto [options, given] =
      line.add({"import", "Store outside result files as a finished run; each file is one launch",
                "import --sweep nightly results/ artifacts.zip"},
               command_import, presenters);
  ImportFiles& request = given.request;
  options.words("FILE", "", 0, request.paths, "Files, folders and zip archives; or bundles")
      .value("--github-run", "ID", request.github_run,
             "In place of files: the artifacts of this GitHub Actions run")
      .value("--attempt", "N", request.attempt, "Its attempt; default 1")
      .value("--repo", "OWNER/NAME", request.repo, "Its repository; default $GITHUB_REPOSITORY")
      .value("--artifacts-url", "URL", request.artifacts_url,
             "A bucket that holds more of them; default PyTorch's, for its repositories")
      .value("--sweep", "NAME", given.sweep,
             "The sweep of yours, by name or folder, whose history the run joins; default 'imported'")
      .value("--config", "NAME", request.config, "Default 'default'")
      .value("--job", "NAME", request.job,
             "Default 'imported'. To compare with a sweep's run, give its job's")
      .value("--unit", "UNIT", request.unit, "Of every value, whatever the files say")
      .value("--better", "lower|higher", request.better, "For every value, whatever the files say")
      .value("--label", "NAME", request.label, "Default run<id>")
      .value("--key", "KEY", request.key, "The same key again imports nothing, and gives the same run");

  auto [reading, asked] =
      line.add({"read", "Show the series in result files, and what is left out; it needs no daemon",
                "read results/*.json"},
               command_read);
  reading.words("FILE", "", 0, asked.paths, "Files and folders, which are read as the output of one launch")
      .flag("--all", asked.all, "Also the metrics that are not main, and the numbers that are no results");
}

}  // namespace sweepd
