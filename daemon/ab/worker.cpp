#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"
#include "daemon/ab/ab_settings.hpp"
#include "daemon/ab/feature.hpp"
#include "daemon/api/run_secrets.hpp"
#include "daemon/intake/read_sweep.hpp"
#include "daemon/protocol/operations.hpp"
#include "envmgr/git/snapshot.hpp"
#include "envmgr/own_code/own_code.hpp"
#include "sweeps/read/overrides.hpp"

namespace sweepd {
namespace {

/// ab's default rounds are for verdicts. In a race, they would launch every clear loser four times.
void unbind_races(RunSpec& spec) {
  for (JobSpec& job : spec.jobs) {
    if (job.best && job.best->least_rounds == kLeastRoundsOfGate &&
        job.best->most_rounds == kMostRoundsOfGate)
      job.best = RaceSpec{job.best->metric, job.best->within, job.best->per};
  }
}

void drop_keys(YamlNode* node, std::initializer_list<std::string_view> keys) {
  if (node != nullptr)
    std::erase_if(node->children, [&](const YamlNode& entry) { return is_one_of(entry.key, keys); });
}

/// Messages then name the side or the command, and no line of a file that nobody wrote.
void blame_command_line(YamlNode& node, const std::string& name) {
  node.location = node.key_location = {name};
  for (YamlNode& child : node.children) blame_command_line(child, node.key == "configs" ? child.key : name);
}

void save_sweep(const Path& folder, const YamlNode& settings) {
  const std::string text =
      "# Written by 'sweepctl ab --save'. 'sweepctl run' on this folder runs the same comparison.\n" +
      yaml_text(settings);
  const auto present = read_file_if_present(folder / "sweep.yaml");
  if ((present && *present != text) || is_present(folder / "configs"))
    fail(Fault::kInput, "{} holds another sweep already; choose another folder for --save", folder.string());
  make_directories(folder);
  replace_file(folder / "sweep.yaml", text, Durability::kOnDisk);
}

/// Of the host's defaults, only what is about the host applies; the rest describes another project.
SweepDraft draft_from_nothing(const Path& home, const HostFile& host) {
  SweepDraft draft{home, "", host.defaults, true};
  drop_keys(&draft.settings, {"source", "companions", "workdir", "score", "configs", "repeat"});
  drop_keys(draft.settings.find("env"),
            {"backend", "install", "inputs", "activate", "conda_packages", "project"});
  return draft;
}

/// Both sides are the sweep's baseline, but for their commits.
SweepDraft draft_from_sweep(const ReadAb& request, const HostFile& host, YamlNode& own, Strings& warnings) {
  SweepDraft draft = draft_sweep(request.sweep, host);
  draft.has_only_entries = true;
  drop_keys(&draft.settings, {"repeat"});
  SweepDraft with_source = draft;
  with_source.has_only_entries = false;
  with_source.settings =
      merge_yaml(draft.settings, {.kind = YamlNode::Kind::kMap, .children = {*own.find("source")}});
  apply_overrides(with_source.settings, request.sweep);
  const RunSpec original = complete_sweep(with_source, request.sweep).spec;
  const Config& model = original.config(original.baseline);
  if (original.configs.size() > 1)
    warnings.push_back(
        formatted("both sides are the sweep's config {}; choose another with --only", model.name));
  const YamlNode* entries = with_source.settings.find("configs");
  const YamlNode* entry = entries == nullptr ? nullptr : entries->find(model.name);
  for (YamlNode& side : own.find("configs")->children) {
    const YamlNode ref = side;
    if (entry != nullptr) side.children = merge_yaml(*entry, ref).children;
    if (!model.file.empty()) apply_setting(side, "file=" + dump_json(model.file));
    Strings packages;
    for (const RequirementLine& line : model.packages) packages.push_back(line.text);
    append(packages, request.ab.with);
    if (!packages.empty()) apply_setting(side, "packages=" + dump_json(packages));
  }
  drop_keys(&draft.settings, {"configs"});
  return draft;
}

Sweep read_ab(const ReadAb& request, const HostFile& host, AbSweep& meant) {
  const RunSecrets secrets = select_secrets(request.environment, {});
  const EnvRequest tools{.cache = request.cache, .variables = secrets.base, .tool_path = secrets.tool_path};
  Workshop workshop(tools);
  const CallersPlace place = find_callers_place(workshop, request.sweep.directory);
  meant = ab_sweep(workshop, request, place);
  Strings& warnings = meant.warnings;
  YamlNode own = parse_yaml(dump_json(meant.settings), "ab");
  blame_command_line(own, "ab");
  const Path home = request.cache.parent_path() / "ab" / hash_text(place.top.string()).substr(0, 8) /
                    ("ab-" + one_line(place.top.filename().string(), 100));
  make_directories(home, 0700);
  const bool has_sweep = !request.sweep.sweep.empty();
  SweepDraft draft =
      has_sweep ? draft_from_sweep(request, host, own, warnings) : draft_from_nothing(home, host);
  draft.settings = merge_yaml(draft.settings, own);
  apply_overrides(draft.settings, request.sweep);
  SweepRequest both = request.sweep;
  both.only.clear();
  Sweep sweep = complete_sweep(draft, both);
  if (request.ab.rounds.empty()) unbind_races(sweep.spec);
  if (!request.ab.save.empty()) {
    apply_overrides(own, request.sweep);
    save_sweep(resolve_path(request.sweep.directory, request.ab.save), own);
  }
  RunSpec& spec = sweep.spec;
  if (has_sweep) spec.sweep = "ab-" + spec.sweep;
  spec.own_home = home;
  spec.recipe.shell_inputs = meant.shell_inputs;
  std::ranges::sort(spec.configs, {},
                    [&](const Config& side) { return std::ranges::find(meant.sides, side.name); });
  append(sweep.warnings, warnings);
  return sweep;
}

/// Those of the command's files that differ between the pinned sides, and that --same does not make alike.
Strings edited_files(const RunSpec& spec, const EnvRequest& tools, const Strings& named) {
  Workshop workshop(tools);
  const Checkout& source = spec.recipe.checkouts.at(0);
  const LocalRepository repository(workshop, source);
  std::set<std::string> edited;
  for (const Config& side : spec.configs) {
    if (side.name == kBaseConfig) continue;
    for (const std::string& file :
         repository.differing_files(spec.config(kBaseConfig).commit, side.commit, named)) {
      const auto covers = [&](const SameFiles& same) { return path_below(same.path, file).has_value(); };
      if (std::ranges::none_of(source.same, covers)) edited.insert(file);
    }
  }
  return {edited.begin(), edited.end()};
}

Submission read_ab_for_run(const ReadAb& request) {
  AbSweep meant;
  Submission submission = read_and_pin(
      request,
      [&](const SweepRequest& /*asked*/, const HostFile& host) { return read_ab(request, host, meant); },
      [&](RunSpec& spec, const EnvRequest& tools) {
        spec.purpose.kind = AbSpec{edited_files(spec, tools, meant.named_paths)};
      });
  submission.shell = meant.shell;
  return submission;
}

}  // namespace

void add_ab_operations(Operations& operations) { operations.add(read_ab_for_run); }

}  // namespace sweepd
