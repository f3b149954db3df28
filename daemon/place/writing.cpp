#include "daemon/place/writing.hpp"

#include "base/clock.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "daemon/bundle/packed_parts.hpp"
#include "daemon/place/place.hpp"
#include "daemon/protocol/layout.hpp"

namespace sweepd {
namespace {

RunRow as_it_ends(Store& store, const WritingToPlace& request) {
  RunRow run = store.runs.get(request.run);
  run.state = request.state;
  return run;
}

struct PackedRun {
  PackedRun(Store&& store, const WritingToPlace& request)
      : run(as_it_ends(store, request)), bundle(pack_bundle(store, run)) {}

  RunRow run;
  Fd bundle;
};

/// The smallest first. Returns a warning if some are too large.
Strings keep_answers(const HistoryPlace& place, const Path& folder) {
  std::multimap<Bytes, std::string> by_size;
  for (const std::string& name : list_folder(folder))
    by_size.emplace(std::filesystem::file_size(folder / name), name);
  const Strings kept = by_size.empty() ? Strings() : place.objects().list(place.in_ledger("answers"));
  Bytes total = 0;
  std::size_t left_out = 0;
  for (const auto& [size, name] : by_size) {
    total += size;
    if (size > kLargestKeptAnswer || total > kMostKeptAnswers) {
      ++left_out;
    } else if (!std::ranges::binary_search(kept, name)) {
      place.objects().add(place.in_ledger("answers/" + name),
                          open_regular_file(folder / name, kLargestKeptAnswer));
    }
  }
  if (left_out == 0) return {};
  return {formatted(
      "the history keeps only the hash of {}, past its limit of {} each or {} in all; a later run that "
      "differs there is undecided",
      count_of(left_out, "answer"), format_size(kLargestKeptAnswer), format_size(kMostKeptAnswers))};
}

/// The token of the run that follows it, if it is of an older commit.
Text run_that_follows(Store& store, const RunRow& run) {
  if (!run.is_of_older_commit()) return std::nullopt;
  for (const RunRow& other : store.runs.of_line(run.sweep_identity(), run.line.value_or(""))) {
    if (other.place > run.place && other.judged_epoch != 0) return other.token;
  }
  return std::nullopt;
}

/// Adds all that an entry takes from the database. Returns the last number that the ledger's alerts have.
std::int64_t begin_entry(Store&& store, const AddEntry& request, PartsWriter& writer) {
  RunSender sender = store.sender(writer.sink());
  writer.add("entry", {{"id", request.entry_id}, {"time", unix_time()}});
  if (request.run != 0) {
    const RunRow run = as_it_ends(store, request);
    sender.send(run, false);
    if (const Text next = run_that_follows(store, run)) writer.add("ahead-of", *next);
    if (const Text accepted = store.answers.accepted(run.id)) {
      const Json answers = parse_json(*accepted);
      sender.introduce_runs_in(answers, request.ledger_id);
      writer.add("accepted", answers);
    }
  }
  sender.introduce_runs_in(request.alerts, request.ledger_id);
  return store.alerts.last_number(request.ledger_id);
}

}  // namespace

Strings keep_bundle(const KeepBundle& request) {
  const PackedRun packed(Store(request.database, ReadOnly()), request);
  go_on_as(request.user);
  const RunRow& run = packed.run;
  const HistoryPlace place(request);
  place.objects().add(
      place.in_ledger((run.line || run.is_follow_up ? "runs/" : "other-runs/") + bundle_name(run)),
      packed.bundle);
  return keep_answers(place, StateLayout{request.database.parent_path()}.accepted(request.user.uid, run.id));
}

Nothing add_entry(const AddEntry& request) {
  PartsWriter writer(kEntryWord);
  std::int64_t last_number = begin_entry(Store(request.database, ReadOnly()), request, writer);
  go_on_as(request.user);
  const HistoryPlace place(request);
  place.require_exclusive_writes();
  for (Alert alert : request.alerts) {
    if (alert.is_told() && alert.number == 0)
      alert.number = last_number = place.claim_alert_number(last_number);
    writer.add("alert", alert);
  }
  place.objects().add(place.entry_name(request.number), writer.finish());
  return {};
}

}  // namespace sweepd
