#include "daemon/execute/task_draws.hpp"

#include "base/format.hpp"
#include "base/text.hpp"
#include "envmgr/environment.hpp"
#include "sweeps/spec/lasting_files.hpp"

namespace sweepd {

std::optional<DrawSpec> draw_of(const RunContext& context, const PlannedTask& task,
                                const Strings& built_caches) {
  const RunSpec& spec = context.spec;
  if (!spec.redraws_files()) return std::nullopt;
  const JobSpec& job = spec.job(task.job);
  const Path folder = context.host.layout.scratch(context.user().uid, context.run.id) / "draws" / task.config;
  DrawSpec draw{.job = job.name,
                .later_jobs = spec.jobs_after(job.name),
                .round = formatted("{}-{}", task.block, task.round),

                .keep = job.keep,
                .built_caches = built_caches,
                .run_started_ns = static_cast<std::int64_t>(context.run.started_at.value_or(0) * 1e9)};
  for (const Checkout& checkout : spec.recipe_of(task.config).checkouts)
    draw.checkouts.push_back(place_of_checkout(checkout.name));
  if (!spec.spreads_rounds()) draw.ledger = folder / "ledger";

  // In an image, each task has an empty home already.
  const Variables variables = context.sweep_variables(task.config, {}, job.vars);
  const bool is_set_by_sweep =
      value_or(variables, "XDG_CACHE_HOME") != value_or(context.secrets.shell, "XDG_CACHE_HOME");
  if (spec.config(task.config).backend == Backend::kImage || is_set_by_sweep) return draw;
  draw.users_cache = cache_home_in(variables);
  if (draw.users_cache.empty()) return draw;
  for (const JobSpec& one : spec.jobs) {
    for (const std::string& path : one.keep) {
      if (path.starts_with(kUsersCachePrefix))
        draw.kept_caches.push_back(path.substr(kUsersCachePrefix.size()));
    }
  }
  draw.cache_home = spec.spreads_rounds() ? folder / ("cache-" + draw.round) : folder / "cache";
  return draw;
}

void enter_draw(const DrawSpec& draw, Variables& variables) {
  if (draw.cache_home.empty()) return;
  variables["XDG_CACHE_HOME"] = draw.cache_home;
  // A link needs a folder to lead to, and these are worth keeping even if this run is the first to use them.
  variables.emplace("HF_HOME", draw.users_cache / "huggingface");
  variables.emplace("TORCH_HOME", draw.users_cache / "torch");
}

}  // namespace sweepd
