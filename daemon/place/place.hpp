// Where things are in a history place. docs/pods.md describes this format.
#pragma once

#include "daemon/place/messages.hpp"
#include "daemon/place/objects.hpp"

namespace sweepd {

constexpr std::string_view kEntryWord = "sweepd-entry";
/// Of the accepted answers of a line.
constexpr Bytes kLargestKeptAnswer = 32 * kMiB;
constexpr Bytes kMostKeptAnswers = 512 * kMiB;

class HistoryPlace {
 public:
  /// Throws unless there is a place of this format, with the id that is asked for.
  explicit HistoryPlace(const AtPlace& asked, bool may_create = false);

  [[nodiscard]] const std::string& id() const { return id_; }
  [[nodiscard]] bool is_new() const { return is_new_; }
  [[nodiscard]] PlaceObjects& objects() const { return *objects_; }
  /// For a message.
  [[nodiscard]] std::string address_of(const std::string& name) const { return address_ + "/" + name; }

  /// Of one sweep, or with an empty name of all.
  [[nodiscard]] std::vector<LedgerName> ledgers(const std::string& sweep) const;
  /// A folder or an object of the ledger that was asked for.
  [[nodiscard]] std::string in_ledger(const std::string& name) const;
  [[nodiscard]] std::string entry_name(std::int64_t number) const;
  /// In order.
  [[nodiscard]] std::vector<std::int64_t> entry_numbers() const;

  [[nodiscard]] std::optional<LedgerName> ledger_of_alert(std::int64_t number) const;
  /// A number above `used` that no other ledger has or will get. Hosts that ask together get the same, and
  /// only the entry of one of them stands.
  [[nodiscard]] std::int64_t claim_alert_number(std::int64_t used) const;
  /// Throws for a server that would let one host's entry replace another's.
  void require_exclusive_writes() const;

 private:
  void read_mark(bool may_create);

  std::string address_;
  LedgerName ledger_;
  std::unique_ptr<PlaceObjects> objects_;
  std::string mark_;
  std::string id_;
  bool is_new_ = false;
};

}  // namespace sweepd
