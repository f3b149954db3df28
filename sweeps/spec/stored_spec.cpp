// A run's spec as the database holds it: one flat object, whose keys SQL also reads.

#include "base/json.hpp"
#include "base/text.hpp"
#include "sweeps/spec/spec.hpp"

namespace sweepd {
namespace {

template <typename Subject, typename Visit>
void visit_subject(Subject& subject, const Visit& visit) {
  visit("of_run", subject.of_run);
  visit("before", subject.before);
  visit("after", subject.after);
  visit("job", subject.series.job);
  visit("cell", subject.series.cell);
  visit("benchmark", subject.series.benchmark);
  visit("variant", subject.series.variant);
  visit("metric", subject.series.metric);
  visit("ratio", subject.ratio);
  visit("is_gain", subject.is_gain);
  visit("seconds_before", subject.seconds_before);
  visit("seconds_after", subject.seconds_after);
  visit("notes", subject.notes);
}

/// All but its purpose.
template <typename Spec, typename Visit>
void visit_spec(Spec& spec, const Visit& visit) {
  visit("sweep", spec.sweep);
  visit("sweep_file", spec.sweep_file);
  visit("recipe", spec.recipe);
  visit("pass_env", spec.pass_env);
  visit("hooks", spec.hooks);
  visit("machine", spec.machine);
  visit("slurm", spec.slurm);
  visit("jobs", spec.jobs);
  visit("timeout", spec.timeout);
  visit("configs", spec.configs);
  visit("baseline", spec.baseline);
  visit("repeat", spec.repeat);
  visit("repeat_max", spec.repeat_max);
  visit("order", spec.order);
  visit("caches", spec.caches);
  visit("min_effect", spec.min_effect);
  visit("max_loss", spec.max_loss);
  visit("keep_going", spec.keep_going);
  visit("publish", spec.publish);
  visit("upload", spec.upload);
  visit("score", spec.score);
  visit("follow_up", spec.follow_up);
  visit("notify", spec.notify);
  visit("team", spec.team);
  visit("own_home", spec.own_home);
  visit("is_on_state_disk", spec.is_on_state_disk);
  visit("seed", spec.seed);
  visit("own_recipes", spec.own_recipes);
  visit("fresh_rounds", spec.fresh_rounds);
  visit("ci", spec.origin.ci);
  visit("ci_home", spec.origin.ci_home);
  visit("has_artifacts", spec.origin.has_artifacts);
  visit("is_change_request", spec.origin.is_change_request);
  visit("branch", spec.origin.branch);
  visit("visible_devices", spec.origin.visible_devices);
  visit("fills_history", spec.origin.fills_history);
  visit("is_adjusted", spec.origin.is_adjusted);
  visit("fail_on_regression", spec.origin.fail_on_regression);
  visit("allow_undecided", spec.origin.allow_undecided);
  visit("wants_explanation", spec.origin.wants_explanation);
  visit("history", spec.origin.history);
}

/// Its job, cell, benchmark and metric, a line each.
std::string stored_focus(const SeriesKey& key) {
  return join({key.job, key.cell, key.benchmark, key.metric}, "\n");
}

/// Only a benchmark's name can have several lines.
SeriesKey focus_in(const std::string& text) {
  const std::size_t cell = text.find('\n') + 1;
  const std::size_t benchmark = text.find('\n', cell) + 1;
  const std::size_t metric = text.rfind('\n') + 1;
  return {.job = text.substr(0, cell - 1),
          .cell = text.substr(cell, benchmark - cell - 1),
          .benchmark = text.substr(benchmark, metric - benchmark - 1),
          .metric = text.substr(metric)};
}

void write_purpose(Json& json, const Purpose& purpose) {
  json["alert"] = purpose.alert;
  json["is_ab"] = purpose.as<AbSpec>() != nullptr;
  json["is_imported"] = purpose.as<ImportSpec>() != nullptr;
  if (const auto* sides = purpose.as<AbSpec>()) json["edited"] = sides->edited;
  if (const auto* search = purpose.as<BisectSpec>()) json["bisect"] = *search;
  if (const auto* subject = purpose.as<ExplainSpec>()) json["explain"] = *subject;
  if (const auto* confirmation = purpose.as<ConfirmSpec>()) {
    for (const SeriesKey& key : confirmation->focus) json["focus"].push_back(stored_focus(key));
  }
}

/// A stored follow-up may also have the marks of the run that it was made from, so those count last.
Purpose read_purpose(const Json& json) {
  Purpose purpose;
  read_field(json, "alert", purpose.alert);
  if (const Json& subject = member(json, "explain"); !subject.is_null()) {
    purpose.kind = subject.get<ExplainSpec>();
  } else if (const Json& search = member(json, "bisect"); !search.is_null()) {
    purpose.kind = search.get<BisectSpec>();
  } else if (purpose.alert != 0) {
    ConfirmSpec confirmation;
    for (const Json& text : member(json, "focus"))
      confirmation.focus.insert(focus_in(text.get<std::string>()));
    purpose.kind = std::move(confirmation);
  } else if (member(json, "is_imported") == true) {
    purpose.kind = ImportSpec();
  } else if (member(json, "is_ab") == true) {
    purpose.kind = AbSpec{json.value("edited", Strings())};
  }
  return purpose;
}

}  // namespace

SWEEPD_DEFINE_JSON(Hooks, setup, before_job, after_job, teardown);
SWEEPD_DEFINE_JSON(MatrixValue, key, text, json, member_of);
SWEEPD_DEFINE_JSON(Cell, values, shard, shards);
SWEEPD_DEFINE_JSON(V3Naming, names, extra_info);
SWEEPD_DEFINE_JSON(ServiceSpec, run, ready, reset, timeout, restart_on);
SWEEPD_DEFINE_JSON(UploadSpec, to, when, always);
SWEEPD_DEFINE_JSON(JobSpec, name, run, timeout, grace, retries, cells, results, rules, vars, v3,
                   has_test_matrix, is_partial, warmup, service, extract, reject, gpus_per_task, gpus_key,
                   profile, keep, harnesses, answers, targets, capacity, best);
SWEEPD_DEFINE_JSON(BuildOfRun, run, config);
SWEEPD_DEFINE_JSON(ScoreSpec, method, reference, models, weights);

void to_json(Json& json, const ExplainSpec& value) {
  visit_subject(value, [&](const char* key, const auto& field) { write_field(json, key, field); });
}

void from_json(const Json& json, ExplainSpec& value) {
  visit_subject(value, [&](const char* key, auto& field) { read_field(json, key, field); });
}

void to_json(Json& json, const RunSpec& value) {
  visit_spec(value, [&](const char* key, const auto& field) { write_field(json, key, field); });
  write_purpose(json, value.purpose);
}

void from_json(const Json& json, RunSpec& value) {
  visit_spec(value, [&](const char* key, auto& field) { read_field(json, key, field); });
  value.purpose = read_purpose(json);
}

}  // namespace sweepd
