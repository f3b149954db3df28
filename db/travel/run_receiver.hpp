#pragma once

#include <array>

#include "base/json.hpp"
#include "db/ledger_store.hpp"
#include "db/travel/copied_tables.hpp"

namespace sweepd {

/// Stores the runs in a RunSender's parts as one user's. That user may have written the parts, so nothing in
/// them can reach another run's rows, and a run that could not be read back is refused. Call it in a
/// transaction.
class RunReceiver {
 public:
  /// With a ledger of 0, the runs are from bundles, and get a ledger for their sweep and their host.
  RunReceiver(Database& db, Submitter owner, LedgerId ledger)
      : db_(db), owner_(std::move(owner)), ledger_(ledger) {}

  /// False for a kind of part that is not about a run. A new run is hidden until its last part.
  bool take(const std::string& kind, const Json& content);

  /// The one that the latest parts were of, or 0.
  [[nodiscard]] RunId run() const { return run_; }
  [[nodiscard]] int epoch() const { return epoch_; }
  [[nodiscard]] bool is_new() const { return is_new_; }
  [[nodiscard]] bool is_between_runs() const { return head_.is_null(); }
  /// Gives the runs that `value` names the numbers that they have here.
  void renumber(Json& value);

 private:
  /// How much of the run at hand this host lacks.
  enum class Lack { kNothing, kLaunches, kAll };

  void begin(const Json& head);
  void store_head(const RunSpec& spec);
  void take_rows(const Json& part);
  void take_row(const CopiedTable& table, const std::vector<const CopiedColumn*>& columns,
                const std::string& sql, Json row);
  void translate(const CopiedColumn& column, Json& value);
  void take_names(const Json& names);
  void take_summary(const Json& cells);
  void take_measurements(const Json& part);
  void end();

  Database& db_;
  Submitter owner_;
  LedgerId ledger_;
  StringMap tokens_;    ///< By the sender's numbers.
  Json unknown_names_;  ///< The latest, until a summary has needed them.
  std::vector<std::array<std::uint32_t, 3>> names_;

  // Of the run at hand.
  Json head_;
  RunId run_ = 0;
  int epoch_ = 0;
  bool is_new_ = false;
  Lack lack_ = Lack::kNothing;
  std::map<std::string, std::map<std::int64_t, std::int64_t>> ids_;  ///< By table, and by the sender's id.
};

}  // namespace sweepd
