#include "daemon/place/reading.hpp"

#include "base/files.hpp"
#include "base/text.hpp"
#include "daemon/bundle/packed_parts.hpp"
#include "daemon/place/place.hpp"
#include "results/answers/judge/accepted.hpp"

namespace sweepd {
namespace {

/// Passes entries on to the daemon without parsing them, several to a commit.
class EntrySender {
 public:
  explicit EntrySender(const HistoryPlace& place) : place_(place) {}

  void add(std::int64_t number, const Fd& file) {
    const std::string origin = place_.address_of(place_.entry_name(number));

    std::string parts;
    try {
      read_parts(file, kEntryWord, origin, [&](std::string_view line) {
        if (line.starts_with(R"(["names")") && std::exchange(names_, line) == line) return;
        parts.append(parts.empty() ? "" : ",").append(line);
      });
    } catch (const Error& error) {
      fail(Fault::kFailure, "{}{}", error.what(),
           contains(error.what(), "is damaged") ? "; restore it, or delete it to go on without it" : "");
    }
    batch_.append(batch_.empty() ? "[" : ",")
        .append(formatted("[{},{},[{}]]", number, dump_json(origin), parts));
    if (batch_.size() > kMiB) flush();
  }

  void flush() {
    if (!batch_.empty()) send_to_daemon(encode_part_text(std::exchange(batch_, {}) + "]"));
  }

 private:
  const HistoryPlace& place_;
  std::string names_;
  std::string batch_;
};

}  // namespace

PlaceSurvey survey_place(const SurveyPlace& request) {
  const HistoryPlace place(request, request.may_create);
  PlaceSurvey survey{place.id(), place.is_new()};
  if (request.alerts.empty()) survey.ledgers = place.ledgers(request.ledger.sweep);
  for (const std::int64_t number : request.alerts) {
    if (const auto ledger = place.ledger_of_alert(number)) survey.ledgers.push_back(*ledger);
  }
  return survey;
}

Strings read_entries(const ReadEntries& request) {
  constexpr std::size_t kAtOnce = 64;
  const HistoryPlace place(request);
  std::vector<std::int64_t> numbers = place.entry_numbers();
  std::erase_if(numbers, [&](std::int64_t number) { return number <= request.after; });
  if (numbers.empty() && request.after > 0 && !place.objects().open(place.entry_name(request.after)))
    fail(Fault::kFailure, "{} is gone, though this host has read it; restore it, or start a new place",
         place.address_of(place.entry_name(request.after)));
  const std::int64_t last = numbers.empty() ? request.after : numbers.back();
  // A listing may lag, or miss an entry that was added while it was made. So the latest are asked for by
  // name.
  std::set<std::int64_t> wanted(numbers.begin(), numbers.end());
  for (std::int64_t number = std::max(request.after, last - std::int64_t{kAtOnce}) + 1; number < last;
       ++number)
    wanted.insert(number);
  numbers.assign(wanted.begin(), wanted.end());
  EntrySender sender(place);
  std::int64_t gone = last - request.after;
  for (std::size_t first = 0; first < numbers.size(); first += kAtOnce) {
    Strings names;
    for (std::size_t at = first; at < std::min(first + kAtOnce, numbers.size()); ++at)
      names.push_back(place.entry_name(numbers[at]));
    const std::vector<Fd> files = place.objects().open_all(names);
    for (std::size_t at = 0; at < files.size(); ++at) {
      if (!files[at]) continue;
      sender.add(numbers[first + at], files[at]);
      --gone;
    }
  }
  for (std::int64_t number = last + 1; const Fd file = place.objects().open(place.entry_name(number));
       ++number)
    sender.add(number, file);
  sender.flush();
  if (gone == 0) return {};
  return {formatted("{} of the entries in {} have been deleted, with whatever they said of alerts", gone,
                    place.address_of(place.in_ledger("entries")))};
}

Strings fetch_bundles(const FetchBundles& request) {
  const HistoryPlace place(request);
  Strings names;
  for (const std::string& name : request.names) names.push_back(place.in_ledger("runs/" + name));
  if (const std::optional<Strings>& known = request.known) {
    for (const std::string& name : place.objects().list(place.in_ledger("other-runs"))) {
      if (!is_listed(*known, name)) names.push_back(place.in_ledger("other-runs/" + name));
    }
  }
  Strings problems;
  for (const std::string& name : names) {
    try {
      const Fd file = place.objects().open(name);
      if (!file) reject({place.address_of(name)}, "is missing");
      send_bundle(file, place.address_of(name));
    } catch (const Error& error) {
      if (error.fault() != Fault::kInput) throw;
      problems.emplace_back(error.what());
    }
  }
  return problems;
}

// One that is not there was too large to keep, and the judge then goes by its hash.
Nothing fetch_answers(const FetchAnswers& request) {
  const HistoryPlace place(request);
  for (const std::string& name : parse_json(request.accepted).get<AcceptedAnswers>().file_names()) {
    if (contains(name, "/") || is_present(request.folder / name)) continue;
    const Fd file = place.objects().open(place.in_ledger("answers/" + name));
    if (!file) continue;
    make_directories(request.folder, 0700);
    replace_file(request.folder / name, read_up_to(file.get(), kLargestKeptAnswer, name), Durability::kOnDisk,
                 0600);
  }
  return {};
}

}  // namespace sweepd
