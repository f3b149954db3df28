#include "daemon/place/place.hpp"

#include "base/text.hpp"
#include "daemon/bundle/packed_parts.hpp"

namespace sweepd {
namespace {

constexpr const char* kPlaceMark = "sweepd-history.json";

/// It can be read back, and is never hidden.
std::string folder_named(const std::string& text) {
  const std::string name = url_encoded(text, " ,()@");
  return name.starts_with('.') ? "%2E" + name.substr(1) : name;
}

std::vector<std::int64_t> numbers_among(const Strings& names) {
  std::vector<std::int64_t> numbers;
  for (const std::string& name : names) {
    if (const auto number = parse_integer(name); number > 0) numbers.push_back(number.value_or(0));
  }
  std::ranges::sort(numbers);
  return numbers;
}

}  // namespace

HistoryPlace::HistoryPlace(const AtPlace& asked, bool may_create)
    : address_(asked.address),
      ledger_(asked.ledger),
      objects_(address_.starts_with("s3://") ? bucket_objects(address_, asked.access)
                                             : folder_objects(address_)) {
  read_mark(may_create);
  Json mark;
  try {
    mark = parse_json(mark_);
  } catch (const Error&) {
    // It then has no id.
  }
  id_ = text_member(mark, "id");
  if (member(mark, "format") > kTravelFormat)
    fail(Fault::kFailure, "it has format {}, from a newer sweepd; this one reads up to {}. Upgrade sweepd",
         one_line(dump_json(mark.at("format")), 20), kTravelFormat);
  if (id_.empty()) fail(Fault::kFailure, "{} is damaged; restore it", address_of(kPlaceMark));
  if (!asked.id.empty() && asked.id != id_)
    fail(Fault::kFailure, "it was replaced meanwhile; run the sweep again");
}

void HistoryPlace::read_mark(bool may_create) {
  Fd file = objects_->open(kPlaceMark);
  if (!file) {
    const bool is_empty = objects_->list("sweeps").empty();
    if (is_empty && !may_create) fail(Fault::kInput, "no run has been kept there; correct --history");
    if (is_empty)
      is_new_ = objects_->add(
          kPlaceMark, memory_file(dump_json({{"format", kTravelFormat}, {"id", random_token()}}) + "\n"));
    // Another host may have made it just now.
    file = objects_->open(kPlaceMark);
  }
  if (!file) fail(Fault::kFailure, "{} is missing; restore it", address_of(kPlaceMark));
  mark_ = read_up_to(file.get(), 64 * kKiB, address_of(kPlaceMark));
}

void HistoryPlace::require_exclusive_writes() const {
  if (objects_->add(kPlaceMark, memory_file(mark_)))
    fail(Fault::kFailure,
         "the server ignores If-None-Match, so two hosts could overwrite each other's runs; use one that "
         "obeys it, or a folder");
}

std::vector<LedgerName> HistoryPlace::ledgers(const std::string& sweep) const {
  std::vector<LedgerName> found;
  for (const std::string& folder : sweep.empty() ? objects_->list("sweeps") : Strings{folder_named(sweep)}) {
    for (const std::string& kind : objects_->list("sweeps/" + folder))
      found.push_back({url_decoded(folder), url_decoded(kind)});
  }
  return found;
}

std::string HistoryPlace::in_ledger(const std::string& name) const {
  return formatted("sweeps/{}/{}/{}", folder_named(ledger_.sweep), folder_named(ledger_.kind), name);
}

std::string HistoryPlace::entry_name(std::int64_t number) const {
  return in_ledger(formatted("entries/{:08}", number));
}

std::vector<std::int64_t> HistoryPlace::entry_numbers() const {
  return numbers_among(objects_->list(in_ledger("entries")));
}

std::optional<LedgerName> HistoryPlace::ledger_of_alert(std::int64_t number) const {
  const std::string name = formatted("alerts/{}", number);
  const Fd file = objects_->open(name);
  if (!file) return std::nullopt;
  const Strings lines = split(read_up_to(file.get(), 64 * kKiB, address_of(name)), '\n');
  return lines.size() == 2 ? LedgerName{lines[0], lines[1]} : LedgerName();
}

std::int64_t HistoryPlace::claim_alert_number(std::int64_t used) const {
  const std::vector<std::int64_t> claimed = numbers_among(objects_->list("alerts"));
  for (std::int64_t number = std::max(used + 1, claimed.empty() ? 0 : claimed.back());; ++number) {
    if (objects_->add(formatted("alerts/{}", number),
                      memory_file(formatted("{}\n{}\n", ledger_.sweep, ledger_.kind))) ||
        ledger_of_alert(number) == ledger_)
      return number;
  }
}

}  // namespace sweepd
