#include "daemon/place/ledgers.hpp"

#include "base/files.hpp"
#include "base/secrets/vault.hpp"
#include "base/text.hpp"
#include "daemon/bundle/receiving.hpp"
#include "daemon/core/workers.hpp"
#include "daemon/place/entries.hpp"

namespace sweepd {
namespace {

/// Without what only this host knows.
Alert as_shared(Alert alert) {
  if (alert.id == 0) alert.key = random_token();
  if (alert.is_under_way) alert.follow_ups.pop_back();
  alert.is_under_way = false;
  alert.id = 0;
  alert.taken_until = 0;
  return alert;
}

}  // namespace

std::string place_named(const std::string& given, const std::string& directory) {
  if (given.starts_with("s3://")) {
    Strings parts = split(given.substr(std::string_view("s3://").size()), '/');
    const auto is_in_name = [](char c) { return is_alphanumeric(c) || contains("._-", {&c, 1}); };
    const bool has_bucket =
        !parts.empty() && !parts.front().empty() && std::ranges::all_of(parts.front(), is_in_name);
    std::erase(parts, "");
    if (has_bucket && !has_any_word(parts, {".", ".."})) return "s3://" + join(parts, "/");
  } else if (!trim(given).empty() && !contains(given, "://")) {
    const Path folder = resolve_path(Path("/") / directory, given);
    if (folder.has_relative_path()) return folder;
  }
  fail(Fault::kInput, "--history is a folder or s3://BUCKET/PREFIX, and '{}' is neither",
       one_line(without_passwords(given), 200));
}

AtPlace Ledgers::at_place(const PlaceVisitor& visitor, LedgerId id) const {
  const Ledger ledger = store_.ledgers.get(id);
  return {ledger.place, visitor.access, ledger.place_id, {ledger.sweep, ledger.kind}};
}

Async<PlaceSurvey> Ledgers::survey(PlaceVisitor visitor, SurveyPlace request) {
  co_await host_.admit(visitor.user.identity);
  request.access = visitor.access;
  co_return co_await call_worker(visitor.user.identity, request);
}

Async<std::vector<Ledger>> Ledgers::open_all(PlaceVisitor visitor, SurveyPlace request, Strings& warnings) {
  std::vector<Ledger> opened;
  try {
    const PlaceSurvey found = co_await survey(visitor, request);
    for (const LedgerName& name : found.ledgers) {
      const Ledger wanted{name, visitor.user.identity.uid, request.address, found.id};
      const Strings more = co_await catch_up(visitor, opened.emplace_back(store_.ledgers.open(wanted)).id);
      append(warnings, more);
    }
  } catch (const Error& error) {
    fail(error.fault(), "cannot read the history in {}: {}", request.address, error.what());
  }
  co_return opened;
}

Async<Strings> Ledgers::catch_up(PlaceVisitor visitor, LedgerId id) {
  const ReadEntries request{at_place(visitor, id), store_.ledgers.get(id).entries_read};
  EntryReceiver receiver(store_, events_, visitor, id);
  Worker worker(visitor.user.identity, request);
  worker.on_part([&](const Json& entries) {
    store_.transact([&] {
      for (const Json& entry : entries)
        blaming_parts_of(entry.at(1), [&] { receiver.take(entry.at(0), entry.at(2)); });
    });
  });
  const Strings warnings = co_await worker.answer();
  for (const RunId run : receiver.outdated) {
    // Most came and went within this reading, and never had files here.
    const bool may_have_files = store_.runs.get(run).presence != Presence::kOutline;
    if (may_have_files)
      co_await remove_as(visitor.user.identity, host_.layout.accepted(visitor.user.identity.uid, run));
  }
  co_return warnings;
}

Async<Strings> Ledgers::complete(PlaceVisitor visitor, LedgerId id, std::vector<RunRow> runs,
                                 bool has_others) {
  const Interest nothing_else;
  while (completing_.contains(id)) co_await done_.wait(nothing_else);
  FetchBundles request{at_place(visitor, id)};
  for (const RunRow& run : runs) {
    if (store_.runs.get(run.id).presence == Presence::kOutline) request.names.push_back(bundle_name(run));
  }
  if (has_others) {
    Strings& known = request.known.emplace();
    for (const RunId run : store_.ledgers.runs(id)) known.push_back(bundle_name(store_.runs.get(run)));
  }
  if (request.names.empty() && !has_others) co_return Strings();
  completing_.insert(id);
  const Finally done([&] {
    completing_.erase(id);
    done_.notify();
  });
  RunReceiver receiver = store_.receiver(visitor.user, id);
  Worker worker(visitor.user.identity, request);
  worker.on_part([&](const Json& part) {
    blaming_parts_of("a bundle in " + request.address,
                     [&] { store_.transact([&] { receiver.take(part.at(0), part.at(1)); }); });
  });
  try {
    co_return co_await worker.answer();
  } catch (const std::exception&) {
    if (receiver.is_new() && !receiver.is_between_runs()) store_.runs.discard(receiver.run());
    throw;
  }
}

Async<> Ledgers::fetch_accepted_answers(PlaceVisitor visitor, LedgerId id) {
  for (const RunId accepting : store_.answers.accepting_runs()) {
    const RunRow run = store_.runs.get(accepting);
    if (run.ledger != id || run.presence == Presence::kOwn) continue;
    const FetchAnswers request{at_place(visitor, id), store_.answers.accepted(run.id).value_or("{}"),
                               host_.layout.accepted(visitor.user.identity.uid, run.id)};
    co_await call_worker(visitor.user.identity, request);
  }
}

Async<Strings> Ledgers::keep_bundle(PlaceVisitor visitor, LedgerId id, RunId run, RunState state) {
  const WritingToPlace writing{at_place(visitor, id), host_.layout.database(), visitor.user.identity, run,
                               state};
  const KeepBundle request{writing};
  co_return co_await call_worker(request);
}

// Its own entry is taken in like any other, so a crash or a lost reply after the write changes nothing.
Async<bool> Ledgers::add(PlaceVisitor visitor, LedgerId id, LedgerNews news) {
  const Interest nothing_else;
  while (adding_.contains(id)) co_await done_.wait(nothing_else);
  if (store_.ledgers.get(id).entries_read != news.after) co_return false;
  adding_.insert(id);
  const Finally done([&] {
    adding_.erase(id);
    done_.notify();
  });
  const WritingToPlace writing{at_place(visitor, id), host_.layout.database(), visitor.user.identity,
                               news.run, news.state};
  AddEntry request{writing, id, news.after + 1, random_token()};
  for (const Alert& alert : news.alerts) request.alerts.push_back(as_shared(alert));
  store_.ledgers.note_own_entry(id, request.entry_id);
  std::exception_ptr failure;
  try {
    co_await call_worker(request);
  } catch (const Error&) {
    failure = std::current_exception();  // The entry may stand all the same.
  }
  co_await catch_up(visitor, id);
  const Ledger ledger = store_.ledgers.get(id);
  const bool is_own_entry_read = ledger.own_entry.empty();
  if (failure && !is_own_entry_read) std::rethrow_exception(failure);
  if (ledger.entries_read == news.after)
    fail(Fault::kFailure, "entry {} was written, and cannot be read back", request.number);
  co_return is_own_entry_read;
}

}  // namespace sweepd
