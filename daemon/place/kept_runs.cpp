#include "daemon/place/kept_runs.hpp"

#include "base/text.hpp"
#include "daemon/place/needed_runs.hpp"
#include "daemon/place/relocation.hpp"
#include "daemon/run/machine.hpp"

namespace sweepd {
namespace {

PlaceVisitor visitor_of(const RunContext& context) {
  return {context.run.submitter, context.secrets.place_access};
}

Async<std::string> find_kind(const Host& host, const RunSpec& spec) {
  constexpr std::size_t kLongestKind = 150;
  if (spec.slurm)
    co_return one_line(trim(join({"Slurm", spec.slurm->partition, spec.slurm->constraint}, " ")),
                       kLongestKind);
  const FindKind request{tune_request(host, spec)};
  const std::string kind = co_await call_worker(request);
  co_return one_line(kind, kLongestKind);
}

std::string notice_of_new_ledger(const PlaceSurvey& survey, const Ledger& ledger) {
  if (survey.is_new) return formatted("{} is a new history place", ledger.place);
  Strings kinds;
  for (const LedgerName& other : survey.ledgers) {
    if (other.kind != ledger.kind) kinds.push_back(other.kind);
  }
  if (kinds.empty()) return formatted("{} has no run of {} yet", ledger.place, ledger.sweep);
  return formatted("{} has no run of {} on {} yet, and those on {} do not count", ledger.place, ledger.sweep,
                   ledger.kind, join(kinds, "; "));
}

bool has_been_overtaken(Store& store, const RunRow& run) {
  return std::ranges::any_of(store.runs.of_sweep(run.sweep_identity(), 1),
                             [&](const RunRow& last) { return last.place > run.place; });
}

}  // namespace

PlaceVisitor visitor_of(const Call& call) {
  const Variables environment = call.request.as<FromSubmitter>().environment;
  return {call.submitter(), select_place_access(environment), environment};
}

Async<Strings> KeptRuns::open_ledger(PlaceVisitor visitor, RunSpec& spec) {
  KeptHistory& history = spec.origin.history;
  Ledger wanted{{spec.sweep}, visitor.user.identity.uid, history.place};
  // Without a ledger, it would be a run of the host's own sweep.
  if (history.ledger == 0) history = store_.ledgers.open(wanted).history();
  wanted.kind = co_await find_kind(host_, spec);
  SurveyPlace request;
  request.address = history.place;
  request.ledger = wanted;
  request.may_create = true;
  const PlaceSurvey survey = co_await ledgers.survey(visitor, request);
  wanted.place_id = survey.id;
  history = store_.ledgers.open(wanted).history();
  Strings warnings = co_await ledgers.catch_up(visitor, history.ledger);
  if (store_.ledgers.get(history.ledger).entries_read == 0)
    warnings.push_back(notice_of_new_ledger(survey, wanted));
  co_return warnings;
}

// So that the run's id follows those of its past, as on a host that lasts.
Async<> KeptRuns::prepare(Submission& submission, const Call& call) {
  const Text given = call.request.as<PlaceWish>().history;
  if (!given) co_return;
  RunSpec& spec = submission.spec;
  if (spec.purpose.as<MeasureSpec>() == nullptr)
    fail(Fault::kInput, "--history is for 'run' and 'submit'; this command measures all that it compares");
  spec.origin.history.place = place_named(*given, call.request.as<FromSubmitter>().directory);
  const PlaceVisitor visitor = visitor_of(call);
  try {
    const Strings warnings = co_await open_ledger(visitor, spec);
    append(submission.warnings, warnings);
    // A search for a capacity starts from the last one.
    const Ledger ledger = store_.ledgers.get(spec.origin.history.ledger);
    const std::vector<RunRow> baselines = outlines_of_baselines(store_, ledger.sweep_identity(), spec.line());
    co_await ledgers.complete(visitor, ledger.id, baselines);
  } catch (const Error& error) {
    submission.warnings.push_back(
        formatted("cannot read the history in {} just now: {}", spec.origin.history.place, error.what()));
  }
}

void KeptRuns::give_up(const RunContext& context, const Error& error, std::string_view action) {
  const std::string problem =
      one_line(formatted("history in {} cannot be {}: {}", context.spec.origin.history.place, action,
                         context.conceal(error.what())),
               1000);
  is_cut_off_ = true;
  context.warn_once("the " + problem);
  // The gate of a run on no line needs only to read it.
  if (context.run.line || action == "read") store_.runs.set_history_problem(context.run.id, "The " + problem);
}

Async<> KeptRuns::follow_ledger(RunContext& context) {
  if (context.run.is_follow_up) co_return;
  const RunId id = context.run.id;
  // A retry keeps its place.
  if (store_.runs.get(id).judged_epoch == 0 && has_been_overtaken(store_, store_.runs.get(id)))
    store_.runs.place_last(id);
  context.run = store_.runs.get(id);
  entries_followed_ = store_.ledgers.get(context.run.ledger).entries_read;
  const PlaceVisitor visitor = visitor_of(context);
  co_await ledgers.fetch_accepted_answers(visitor, context.run.ledger);
}

Async<> KeptRuns::fetch_past(const RunContext& context) {
  if (is_cut_off_) co_return;
  const RunRow run = store_.runs.get(context.run.id);
  const PlaceVisitor visitor = visitor_of(context);
  try {
    const std::vector<RunRow> baselines =
        outlines_of_baselines(store_, run.sweep_identity(), run.line, run.place);
    const Strings lost = co_await ledgers.complete(visitor, run.ledger, baselines);
    // It is kept all the same, so that the next run has a baseline.
    store_.runs.set_history_problem(run.id,
                                    lost.empty() ? "" : "The run before it cannot be read: " + lost.front());
    const std::vector<RunRow> others = outlines_with_other_metrics(store_, run);
    const Strings problems = co_await ledgers.complete(visitor, run.ledger, others);
    if (!problems.empty()) context.warn_once("some earlier runs do not count: " + join_some(problems, 2));
  } catch (const Error& error) {
    give_up(context, error, "read");
  }
}

Async<> KeptRuns::conclude(RunContext& context, RunEnding& /*ending*/) {
  is_cut_off_ = false;
  const KeptHistory& history = context.spec.origin.history;
  if (history.place.empty() || context.is_cancelled()) co_return;
  const PlaceVisitor visitor = visitor_of(context);
  try {
    if (store_.ledgers.get(history.ledger).place_id.empty()) {
      RunSpec spec = context.spec;
      const Strings warnings = co_await open_ledger(visitor, spec);
      for (const std::string& warning : warnings) context.warn_once(warning);
      store_.runs.replace_spec(context.run.id, context.spec = spec);
    } else {
      co_await ledgers.catch_up(visitor, history.ledger);
    }
    co_await follow_ledger(context);
  } catch (const Error& error) {
    give_up(context, error, "read");
  }
}

Async<> KeptRuns::keep_bundle(const RunContext& context) {
  if (is_cut_off_) co_return;
  const PlaceVisitor visitor = visitor_of(context);
  try {
    const Strings warnings = co_await ledgers.keep_bundle(visitor, context.run.ledger, context.run.id,
                                                          viewer_.state_at_end(context.run.id));
    for (const std::string& warning : warnings) context.warn_once(warning);
  } catch (const Error& error) {
    give_up(context, error, "written");
  }
}

Async<bool> KeptRuns::share(RunContext& context, LedgerNews news, bool has_run) {
  if (is_cut_off_) co_return true;
  if (has_run) news.run = context.run.id;
  news.state = viewer_.state_at_end(context.run.id);
  const PlaceVisitor visitor = visitor_of(context);
  try {
    const bool stands = co_await ledgers.add(visitor, context.run.ledger, news);
    if (stands) co_return true;
    co_await follow_ledger(context);
    co_return false;
  } catch (const Error& error) {
    give_up(context, error, "written");
  }
  co_return true;
}

Async<> KeptRuns::recall(const RunContext& context, RunId run) {
  if (context.spec.origin.history.place.empty()) co_return;
  const std::vector<RunRow> runs{store_.runs.get(run)};
  const PlaceVisitor visitor = visitor_of(context);
  Strings lost;
  try {
    lost = co_await ledgers.complete(visitor, context.run.ledger, runs);
  } catch (const Error& error) {
    give_up(context, error, "read");
    throw;
  }
  if (!lost.empty()) fail(Fault::kFailure, "{}", lost.front());
  if (runs.front().presence == Presence::kOwn) co_return;
  RunSpec spec = store_.runs.spec(run);
  const Relocation relocation(spec.recipe, context.spec.recipe);
  spec.origin.visible_devices = context.spec.origin.visible_devices;
  // This host has vetted only its own run.
  spec.slurm = context.spec.slurm;
  spec.timeout = std::min(spec.timeout, host_.settings().longest_run);
  for (JobSpec& job : spec.jobs) job.grace = std::min(job.grace, host_.settings().longest_grace);
  Json moved = spec;
  relocation.apply(moved);
  moved["history"] = spec.origin.history;
  store_.transact([&] {
    store_.runs.replace_spec(run, moved.get<RunSpec>());
    for (EnvironmentRow row : store_.environments.list(run)) {
      Json lock = parse_json(row.lock);
      relocation.apply(lock);
      row.lock = dump_json(lock);
      row.setup_time = 0;
      store_.environments.save(run, row);
    }
  });
}

}  // namespace sweepd
