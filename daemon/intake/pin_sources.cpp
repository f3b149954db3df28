#include "daemon/intake/pin_sources.hpp"

#include "base/json.hpp"
#include "base/text.hpp"
#include "envmgr/git/git.hpp"
#include "envmgr/git/git_command.hpp"
#include "envmgr/git/snapshot.hpp"
#include "envmgr/own_code/own_code.hpp"

namespace sweepd {
namespace {

class Pinner {
 public:
  Pinner(const RunSpec& spec, const EnvRequest& tools, bool offline)
      : workshop(tools), offline_(offline), sweep_(spec.recipe.sweep_dir) {}

  /// Each ref is asked for once, so that all who name it get the same.
  Pin pin(const Checkout& checkout) {
    if (offline_ && is_remote_repository(checkout.repo) && checkout.ref != kWorktree) return {};
    const auto [known, is_new] = pinned_.try_emplace({checkout.name, checkout.ref});
    if (!is_new) return known->second;
    return known->second = checkout.ref == kWorktree
                               ? Pin{LocalRepository(workshop, checkout)
                                         .snapshot({sweep_ / "results", sweep_ / "bisections"})}
                               : pin_commit(checkout, workshop.request.variables, workshop.request.tool_path);
  }

  void warn_of_uncommitted_work(const Checkout& checkout, Strings& warnings) {
    if (!is_one_of(checkout.ref, {"", "HEAD"}) || checkout.follow_date || is_remote_repository(checkout.repo))
      return;
    const bool is_top = path_below(sweep_, checkout.repo).has_value();
    const Strings own =
        is_top ? Strings{sweep_ / "sweep.yaml", sweep_ / "configs", sweep_ / "results", sweep_ / "bisections"}
               : Strings{sweep_};
    Strings files = LocalRepository(workshop, checkout).uncommitted_files();
    std::erase_if(files, [&](const std::string& file) {
      return std::any_of(own.begin(), own.end(), [&](const std::string& part) {
        return path_below(part, Path(checkout.repo) / file);
      });
    });
    if (!files.empty())
      warnings.push_back(one_line(formatted("{} has uncommitted changes ({}), which this run leaves out, as "
                                            "it takes HEAD; 'ref: WORKTREE' would measure them",
                                            checkout.repo, join_some(files, 3)),
                                  1000));
  }

  Workshop workshop;

 private:
  bool offline_;
  Path sweep_;
  std::map<std::pair<std::string, std::string>, Pin> pinned_;
};

void warn_of_equal_sides(const RunSpec& spec, Workshop& workshop, Strings& warnings) {
  const Checkout& source = spec.recipe.checkouts.front();
  const auto all_that_counts = [&](Config config) {
    const std::string commit = config.ref.empty() ? source.commit : config.commit;
    config.commit = commit.empty()                      ? config.ref
                    : is_remote_repository(source.repo) ? commit
                                                        : LocalRepository(workshop, source).tree_of(commit);
    config.name = config.ref = "";
    return dump_json(config);
  };
  const Config& baseline = spec.config(spec.baseline);
  const std::string baselines = all_that_counts(baseline);
  for (const Config& config : spec.configs) {
    if (&config != &baseline && !(config.ref + baseline.ref).empty() && all_that_counts(config) == baselines)
      warnings.push_back(formatted("{} and {} are the same tree, so any difference between them is noise",
                                   baseline.name, config.name));
  }
}

/// The ways into the submitter's tree that are not redirected, as they may lead to data.
void warn_of_shared_files(const RunSpec& spec, const CallersTree& tree, Strings& warnings) {
  const Recipe& recipe = spec.recipe;
  StringMap texts{{"the build", recipe.checkouts.front().build}, {"env.install", recipe.env.install}};
  for (const JobSpec& job : spec.jobs) texts["job " + job.name] = job.run;
  const auto add = [&](const Variables& variables) {
    for (const auto& [name, value] : variables) {
      if (!is_search_path(name)) texts["variable " + name] += value + "\n";
    }
  };
  add(recipe.vars);
  for (const Config& config : spec.configs) add(config.vars);
  for (const JobSpec& job : spec.jobs) add(job.vars);
  const std::string sweep = recipe.sweep_dir;
  for (const auto& [what, text] : texts) {
    const std::string plain = replace_all(replace_all(text, "${SWEEP_DIR}", sweep), "$SWEEP_DIR", sweep);
    if (const auto path = path_into(tree, plain))
      warnings.push_back(one_line(
          formatted(
              "{} names {} in your own tree, so all configs may use the same files there; a config's own are "
              "below $SWEEP_SOURCE",
              what, path->string()),
          1000));
  }
}

void pin_same_files(RunSpec& spec, Workshop& workshop) {
  Checkout& source = spec.recipe.checkouts.front();
  for (SameFiles& same : source.same) {
    const Config& owner = spec.config(same.config);
    same.commit = owner.ref.empty() ? source.commit : owner.commit;
    same.object = is_remote_repository(source.repo)
                      ? same.commit
                      : LocalRepository(workshop, source).object_at(same.commit, same.path);
    if (same.object.empty() && !same.commit.empty())
      reject(source.location,
             "{} has no '{}' for the other sides to take; name a file or a folder that git does not ignore",
             owner.name, one_line(same.path, 200));
  }
}

Strings remotes_with_logins(Workshop& workshop, const std::vector<Checkout>& checkouts) {
  for (const Checkout& checkout : checkouts) {
    if (const Path clone = local_folder_of(checkout.repo); !clone.empty())
      Git(workshop, checkout).adopt_remotes_of(clone);
  }
  Strings urls;
  for (const auto& [masked, url] : workshop.adopted_addresses()) urls.push_back(url);
  return urls;
}

}  // namespace

Strings pin_sources(RunSpec& spec, const EnvRequest& tools, bool offline, Strings& warnings) {
  Recipe& recipe = spec.recipe;
  if (recipe.checkouts.empty()) return {};
  Pinner pinner(spec, tools, offline);
  const auto has_ref = [](const Config& config) { return !config.ref.empty(); };
  const bool has_own_refs = std::any_of(spec.configs.begin(), spec.configs.end(), has_ref);
  const bool is_source_used = !std::all_of(spec.configs.begin(), spec.configs.end(), has_ref);
  const bool takes_worktree = std::any_of(spec.configs.begin(), spec.configs.end(),
                                          [](const Config& config) { return config.ref == kWorktree; });
  for (Checkout& checkout : recipe.checkouts) {
    if (checkout.name.empty() && !is_source_used) continue;
    checkout.commit = pinner.pin(checkout).commit;
    if (!checkout.name.empty() || !takes_worktree) pinner.warn_of_uncommitted_work(checkout, warnings);
  }
  std::vector<Variables> layers{tools.variables};
  for (Config& config : spec.configs) {
    layers.push_back(config.vars);
    if (config.ref.empty()) continue;
    Checkout own = recipe.checkouts.front();
    own.ref = config.ref;
    own.location = config.location;
    config.commit = pinner.pin(own).commit;
    if (!takes_worktree) pinner.warn_of_uncommitted_work(own, warnings);
  }
  warnings.erase(std::unique(warnings.begin(), warnings.end()), warnings.end());
  pin_same_files(spec, pinner.workshop);
  if (has_own_refs) warn_of_equal_sides(spec, pinner.workshop, warnings);
  const Checkout& source = recipe.checkouts.front();
  if (recipe.has_source() && is_source_used) spec.origin.branch = pinner.pin(source).branch;
  if (recipe.has_source() && !is_remote_repository(source.repo) &&
      (has_own_refs || source.ref == kWorktree)) {
    recipe.callers_tree = survey_callers_tree(pinner.workshop, recipe, layers);
    warn_of_shared_files(spec, *recipe.callers_tree, warnings);
  }
  return remotes_with_logins(pinner.workshop, recipe.checkouts);
}

}  // namespace sweepd
