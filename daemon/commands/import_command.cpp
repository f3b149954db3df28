#include "base/text.hpp"
#include "daemon/commands/commands.hpp"
#include "daemon/credentials.hpp"
#include "daemon/importing.hpp"
#include "daemon/run_secrets.hpp"
#include "daemon/views.hpp"
#include "results/formats/formats.hpp"
#include "sweeps/fields.hpp"

namespace sweepd {
namespace {

RunSpec import_spec(const Request& request) {
  const auto name = [&](const char* field, const char* fallback) {
    std::string text = request.has(field) ? request.text(field) : fallback;
    if (const std::string problem = name_problem(text); !problem.empty())
      fail(Fault::kInput, "--{} cannot be '{}', as {}", field, one_line(text, 60), problem);
    return text;
  };
  MetricRule rule{.pattern = "*"};
  if (request.has("unit")) rule.unit = request.text("unit");
  if (request.has("better")) rule.better = parse_better(request.text("better"));
  const std::string config = name("config", "default");
  return {.sweep = name("sweep", "imported"),
          .configs = {{.name = config, .backend = Backend::kNone}},
          .jobs = {{.name = name("job", "imported"),
                    .cells = {Cell()},
                    .metrics = rule.unit || rule.better ? std::vector{rule} : std::vector<MetricRule>()}},
          .is_imported = true,
          .baseline = config,
          .publish = Publish::kNone};
}

void aim_at_github_run(const Call& call, Import& import) {
  const Request& request = call.request;
  CiInfo& ci = import.spec.ci;
  ci = {.provider = "github",
        .repo = request.has("repo") ? request.text("repo") : ci.repo,
        .run_id = request.integer("github_run"),
        .attempt = request.integer("attempt", 1)};
  if (!is_repository_name(ci.repo))
    fail(Fault::kInput, "--github-run needs --repo OWNER/NAME, or GITHUB_REPOSITORY");
  import.spec.has_artifacts = true;
  if (!import.run.key)
    import.run.key = formatted("github {} {} {}", lowercase(ci.repo), ci.run_id, ci.attempt);
  if (import.run.label.empty()) import.run.label = formatted("gh{}", ci.run_id);
  const Variables environment = request.text_map("environment");
  // The download runs as the caller, who could read the daemon's token out of it.
  import.credentials = choose_credentials(select_credentials(environment),
                                          call.is_administrator() ? own_credentials() : Variables());
  import.network = select_network_settings(environment);
}

}  // namespace

Async<Json> handle_import(const Call& call) {
  Daemon& daemon = call.daemon;
  Import import{new_run_of(call), import_spec(call.request)};
  for (const std::string& path : call.request.texts("paths"))
    import.paths.push_back(resolve_path(Path("/") / call.request.text("directory"), path));
  import.spec.ci = ci_of(call.request);
  const SweepIdentity joined =
      call.sweep(import.spec.sweep, import.run.submitter.identity.uid, true)
          .value_or(SweepIdentity{.folder = call.request.flag("is_name") ? "" : call.request.text("folder")});
  std::tie(import.spec.recipe.sweep_dir, import.spec.ci_home) = std::pair(joined.folder, joined.ci);
  if (call.request.has("github_run")) aim_at_github_run(call, import);
  if (const auto earlier = daemon.store.runs.find_repeat(import.run)) {
    if (!daemon.store.runs.find(*earlier))
      fail(Fault::kFailure, "this import is under way already; wait for it");
    co_return repeated_view(call, import.run, *earlier);
  }
  const RunId id = co_await import_files(daemon, import);
  co_return run_view(daemon, id);
}

}  // namespace sweepd
