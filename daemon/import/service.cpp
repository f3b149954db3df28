#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "daemon/api/messages.hpp"
#include "daemon/api/views.hpp"
#include "daemon/core/commands.hpp"
#include "daemon/core/host.hpp"
#include "daemon/core/loop.hpp"
#include "daemon/http/credentials.hpp"
#include "daemon/import/events.hpp"
#include "daemon/import/feature.hpp"
#include "daemon/import/importing.hpp"
#include "daemon/import/messages.hpp"
#include "daemon/protocol/message.hpp"
#include "daemon/queue/run_queue.hpp"
#include "daemon/queue/run_viewer.hpp"
#include "daemon/queue/sweep_lookup.hpp"
#include "daemon/queue/wiring.hpp"
#include "db/database.hpp"
#include "db/store.hpp"
#include "results/formats/formats.hpp"
#include "sweeps/read/fields.hpp"
#include "sweeps/spec/ci.hpp"
#include "sweeps/spec/recipe.hpp"
#include "sweeps/spec/series_rules.hpp"
#include "sweeps/spec/spec.hpp"
#include "sweeps/spec/sweep_identity.hpp"

namespace sweepd {
namespace {

RunSpec import_spec(const ImportFiles& request, const SweepName& sweep) {
  const auto name = [](const char* field, const Text& given, const char* fallback) {
    std::string text = given.value_or(fallback);
    if (const std::string problem = name_problem(text); !problem.empty())
      fail(Fault::kInput, "--{} cannot be '{}', as {}", field, one_line(text, 60), problem);
    return text;
  };
  MetricRule rule{.pattern = "*"};
  rule.unit = request.unit;
  if (request.better) rule.better = parse_better(*request.better);
  const std::string config = name("config", request.config, "default");
  JobSpec job{.name = name("job", request.job, "imported"), .cells = {Cell()}};
  if (rule.unit || rule.better) job.rules.metrics = {rule};
  RunSpec spec;
  spec.purpose.kind = ImportSpec();
  spec.sweep = name("sweep", sweep.sweep, "imported");
  spec.jobs = {job};
  spec.configs = {{.name = config, .backend = Backend::kNone}};
  spec.baseline = config;
  spec.publish = Publish::kNone;
  return spec;
}

void aim_at_github_run(const ImportFiles& request, const Call& call, Import& import) {
  CiInfo& ci = import.spec.origin.ci;
  ci = {.provider = "github",
        .repo = request.repo.value_or(ci.repo),
        .run_id = request.github_run.value_or(0),
        .attempt = request.attempt.value_or(1)};
  if (!is_repository_name(ci.repo))
    fail(Fault::kInput, "--github-run needs --repo OWNER/NAME, or GITHUB_REPOSITORY");
  import.spec.origin.has_artifacts = true;
  // A run on another server, such as GitHub Enterprise, is not in PyTorch's bucket.
  const bool is_pytorchs =
      lowercase(ci.repo).starts_with("pytorch/") &&
      value_or(request.environment, "GITHUB_API_URL", "https://api.github.com") == "https://api.github.com";
  import.bucket_url =
      request.artifacts_url.value_or(is_pytorchs ? "https://gha-artifacts.s3.amazonaws.com" : "");
  if (!import.run.key)
    import.run.key = formatted("github {} {} {}", lowercase(ci.repo), ci.run_id, ci.attempt);
  if (import.run.label.empty()) import.run.label = formatted("gh{}", ci.run_id);
  const Variables& environment = request.environment;
  // The download runs as the caller, who could read the daemon's token out of it.
  import.credentials = choose_credentials(select_credentials(environment),
                                          call.is_administrator() ? own_credentials() : Variables());
  import.network = select_network_settings(environment);
}

Async<RunView> answer_import(const ImportFiles& request, const Call& call, const Host& host, Store& store,
                             const RunQueue& queue, const RunViewer& viewer, const Events& events) {
  auto sweep = call.request.as<SweepName>();
  Import import{new_run_of(request, call), import_spec(request, sweep), {request.config, request.job}};
  for (const std::string& path : request.paths)
    import.paths.push_back(resolve_path(Path("/") / request.directory, path));
  import.spec.origin.take_ci(request.ci_info(), request.environment);
  import.secrets = secrets_in(request.environment);
  sweep.sweep = import.spec.sweep;
  const SweepIdentity joined = find_sweep(store.runs, sweep, import.run.submitter.identity.uid, true)
                                   .value_or(SweepIdentity{.folder = sweep.is_name ? "" : sweep.folder});
  import.spec.recipe.sweep_dir = joined.folder;
  import.spec.origin.ci_home = joined.ci;
  if (request.github_run) aim_at_github_run(request, call, import);
  if (auto earlier = queue.find_repeat(import.run, call)) co_return std::move(*earlier);
  const RunId id = co_await import_files(host, store, import);
  events.emit(RunImported{id});
  co_return viewer.view(id);
}

}  // namespace

void install_import(Wiring& daemon) {
  daemon.loop.start(discard_unfinished_imports(daemon.host, daemon.store));
  daemon.commands.add(Lane::kSubmissions, answer_import, daemon.host, daemon.store, daemon.queue,
                      daemon.viewer, daemon.events);
}

}  // namespace sweepd
