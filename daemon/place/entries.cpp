#include "daemon/place/entries.hpp"

#include "daemon/place/events.hpp"
#include "sweeps/spec/derived_runs.hpp"

namespace sweepd {

// If two pods ended together, the later one's own go too. The earlier one's alerts name the runs of these.
void EntryReceiver::take_accepted(Json answers) {
  const RunRow run = store_.runs.get(runs_.run());
  if (run.presence == Presence::kOwn) return;
  runs_.renumber(answers);
  const std::string text = dump_json(answers);
  store_.answers.save_accepted(run.id, 0, text);
  for (const RunId id : store_.answers.accepting_runs()) {
    const RunRow other = store_.runs.get(id);
    if (id == run.id || other.ledger != ledger_ || other.line != run.line) continue;
    store_.answers.save_accepted(run.id, id, text);
    outdated.push_back(id);
  }
}

void EntryReceiver::take_alert(Json content) {
  runs_.renumber(content);
  auto alert = content.get<Alert>();
  if (alert.key.empty() || alert.series.empty() || alert.is_told() != (alert.number > 0))
    fail(Fault::kInput, "it has an alert without a name or benchmarks");
  for (const AlertedSeries& one : alert.series) parse_json(one.matrix);
  std::erase(alert.follow_ups, 0);
  for (std::int64_t* run : {&alert.last_good_run, &alert.first_run, &alert.raised_by}) {
    if (*run != 0) continue;
    // Its entry has been deleted. The alert still stands, but there is no build to look into.
    *run = store_.ledgers.runs(ledger_).at(0);
    alert.inquiries.clear();
  }
  if (store_.runs.get(alert.raised_by).ledger != ledger_)
    fail(Fault::kInput, "it has an alert of another sweep");
  alert.id = 0;
  alert.is_under_way = false;
  // A suspicion keeps every host's gate waiting, so each that meets it confirms it.
  alert.taken_until = is_own_ || alert.is_suspicion() ? 0 : time_ + kLongestFollowUp.count();
  events_.emit(AlertArrived{alert, ledger_, is_own_, visitor_.environment});
}

void EntryReceiver::take_part(const std::string& kind, const Json& content) {
  if (runs_.take(kind, content)) {
    if (kind == "end") store_.runs.mark_judged(runs_.run(), runs_.epoch());
  } else if (kind == "entry") {
    const std::string awaited = store_.ledgers.get(ledger_).own_entry;
    is_own_ = !awaited.empty() && content.at("id") == awaited;
    if (is_own_) store_.ledgers.note_own_entry(ledger_, "");
    time_ = content.at("time");
  } else if (kind == "ahead-of") {
    const std::optional<RunId> next = store_.ledgers.run_with(content, ledger_);
    if (next && runs_.is_new()) store_.runs.place_ahead_of(runs_.run(), store_.runs.get(*next));
  } else if (kind == "accepted") {
    take_accepted(content);
  } else if (kind == "alert") {
    take_alert(content);
  }
}

void EntryReceiver::take(std::int64_t number, const Json& parts) {
  if (number <= store_.ledgers.get(ledger_).entries_read) {
    // Another request has stored it meanwhile, but the entries that follow may have its names.
    for (const Json& part : parts) {
      if (part.at(0) == "names") runs_.take("names", part.at(1));
    }
    return;
  }
  is_own_ = false;
  for (const Json& part : parts) take_part(part.at(0), part.at(1));
  if (!runs_.is_between_runs()) fail(Fault::kInput, "it has no whole run");
  store_.ledgers.mark_read(ledger_, number);
}

}  // namespace sweepd
